/** Hands out the names of generated types. Labels such as `a-b` and `a_b` would otherwise share one. */
export class TypeNames {
  readonly #uses = new Map<string, number>();
  readonly #taken = new Set<string>();

  take(label: string, role = ''): string {
    // A letter after a digit is a capital, or json-schema-to-typescript would make it one.
    const words = label.match(/[A-Za-z]+\d*/g) ?? [];
    const wanted = words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join('') + role;
    for (;;) {
      const use = (this.#uses.get(wanted) ?? 0) + 1;
      this.#uses.set(wanted, use);
      const name = use === 1 ? wanted : `${wanted}${use}`;
      if (this.#taken.has(name)) continue;
      this.#taken.add(name);
      return name;
    }
  }
}
