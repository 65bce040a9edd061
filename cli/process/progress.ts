import { printAside } from './output.js';

const INTERVAL_MS = 2000;

/** Gives a function that says on stderr how far a long command has come. A quick command says nothing. */
export function progressPrinter(): (sentence: string) => void {
  let next = performance.now() + INTERVAL_MS;
  return (sentence) => {
    if (performance.now() < next) return;
    next = performance.now() + INTERVAL_MS;
    printAside('note', sentence);
  };
}
