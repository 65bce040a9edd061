// Stands in for a language model: it goes word by word, and learns only from notes such as `"cart" is "Warenkorb"`.

const GLOSSARY: Record<string, string> = {
  address: 'Adresse',
  cart: 'Karren',
  changed: 'geändert',
  confirmed: 'bestätigt',
  email: 'E-Mail',
  empty: 'leer',
  hello: 'Hallo',
  order: 'Bestellung',
  password: 'Passwort',
  payment: 'Zahlung',
  received: 'erhalten',
  saved: 'gespeichert',
  sent: 'gesendet',
};

export function translate(text: string, notes: readonly string[]): string {
  const corrections = notes.flatMap((note) => [...note.matchAll(/"([^"]+)" is "([^"]+)"/g)]);
  const glossary = new Map(Object.entries(GLOSSARY));
  for (const [, word = '', translation = ''] of corrections) glossary.set(word.toLowerCase(), translation);
  const translateWord = (word: string): string => glossary.get(word.toLowerCase()) ?? word;
  return text.replace(/\{\w+\}|\w+/g, (part) => glossary.get(part.toLowerCase()) ?? part.replace(/\w+/, translateWord));
}
