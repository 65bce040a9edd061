#!/usr/bin/env node
import { Command } from 'commander';

await new Command('remand').description('Workflows in which every no has a home and a budget').parseAsync();
