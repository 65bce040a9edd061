import { defineConfig } from 'remand';

// With the .remand folder beside it, this makes the examples a project of their own, apart from the repository's tests.
export default defineConfig({});
