// What the tables of SQLite and Postgres have in common.

/** In `waiting`, every open request stands under ALL, and under ANYONE or each name or group that it waits for. */
export const ALL = '';
export const ANYONE = ' ';

/** How long other writers wait for one that keeps losing. */
export const TURN_MS = 500;

/** The owner of a restored run that no worker should take. It is always gone, so `resume` takes the lease from it. */
export const AWAITS_RESUME = 'awaits-resume';
