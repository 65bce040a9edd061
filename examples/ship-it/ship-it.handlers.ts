import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { implement } from './ship-it.gen.js';

const ordersSchema = z.array(z.object({ region: z.string(), cents: z.int() }));
const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));
const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);

export default implement({
  analyse: async () => {
    const orders = ordersSchema.parse(JSON.parse(await readFile(here('orders.json'), 'utf8')));
    const regions = [...new Set(orders.map(({ region }) => region))].sort();
    return regions.map((region) => {
      const amounts = orders.filter((order) => order.region === region).map(({ cents }) => cents);
      return { region, orders: amounts.length, cents: sum(amounts) };
    });
  },

  // The first draft has no header row. A no comes back here as a finding, and its note decides what is added.
  implement: ({ outputs, findings }) => {
    const asked = (words: RegExp): boolean => findings.some(({ note }) => words.test(note));
    const totals = outputs.analyse;
    const all = {
      region: 'Total',
      orders: sum(totals.map((row) => row.orders)),
      cents: sum(totals.map((row) => row.cents)),
    };
    const rows = (asked(/total|sum/i) ? [...totals, all] : totals).map(
      ({ region, orders, cents }) => `${region},${orders},${(cents / 100).toFixed(2)}\n`,
    );
    return { csv: (asked(/head|column|title/i) ? 'region,orders,revenue\n' : '') + rows.join('') };
  },

  test: ({ outputs }) => {
    const missing = outputs.analyse.find(({ region }) => !outputs.implement.csv.includes(`${region},`));
    return missing ? { approved: false, note: `there is no row for ${missing.region}` } : { approved: true };
  },

  deploy: async ({ input, outputs }) => {
    const published = here(`out/${input.ticket}.csv`);
    await mkdir(here('out'), { recursive: true });
    await writeFile(published, outputs.implement.csv);
    return { published };
  },
});
