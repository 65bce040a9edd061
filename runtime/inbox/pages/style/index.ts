import { createHash } from 'node:crypto';
import { BASE } from './base.js';
import { FORMS } from './forms.js';
import { REQUESTS } from './requests.js';
import { RUN } from './run.js';
import { VALUES } from './values.js';

export const STYLE = [BASE, VALUES, FORMS, REQUESTS, RUN].join('');

/** Lets a page use this style sheet and no other. */
export const STYLE_SOURCE = `'sha256-${createHash('sha256').update(STYLE).digest('base64')}'`;
