import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';

// The shop's records, one file each. A record is named by an idempotency key, so writing it twice leaves one.

type Book = `reservations/${string}` | 'payments' | 'reversals' | 'shipments' | 'letters';

export const PRODUCTS = { lamp: { price: 40, stock: 20 }, desk: { price: 300, stock: 5 } };

const folderOf = (book: Book): URL => new URL(`out/${book}/`, import.meta.url);
const fileOf = (book: Book, key: string): URL => new URL(encodeURIComponent(key), folderOf(book));

export async function write(book: Book, key: string, text: string): Promise<void> {
  await mkdir(folderOf(book), { recursive: true });
  await writeFile(fileOf(book, key), `${text}\n`);
}

export async function remove(book: Book, key: string): Promise<void> {
  await rm(fileOf(book, key), { force: true });
}

export async function read(book: Book, key: string): Promise<string | undefined> {
  return (await readAll(book)).get(key);
}

export async function readAll(book: Book): Promise<Map<string, string>> {
  await mkdir(folderOf(book), { recursive: true });
  const keys = (await readdir(folderOf(book))).map(decodeURIComponent);
  const entryOf = async (key: string) => [key, (await readFile(fileOf(book, key), 'utf8')).trim()] as const;
  return new Map(await Promise.all(keys.map(entryOf)));
}
