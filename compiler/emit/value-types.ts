import { compile } from 'json-schema-to-typescript';
import type { Json, JsonObject } from '../../schemas/values/json.js';
import { resolveReference } from '../../schemas/values/json-schema.js';
import { remembered } from '../../schemas/values/remembered.js';
import type { ValueSchema } from '../lower/lowered.js';
import { type DeclaredType, declaredType } from './declared-type.js';
import type { TypeNames } from './names.js';
import { typeSchemaOf } from './type-schema.js';

const OPTIONS = { bannerComment: '', format: false, additionalProperties: false };

export type Side = 'given' | 'parsed';

/** The types of the author's schemas. The shape of each distinct schema is written out once. */
export class ValueTypes {
  readonly #names: TypeNames;
  readonly #types = { given: new Map<ValueSchema, DeclaredType>(), parsed: new Map<ValueSchema, DeclaredType>() };
  readonly #shapeNames = new Map<string, string>();
  readonly #declarations: (() => Promise<string> | string)[] = [];

  constructor(names: TypeNames) {
    this.#names = names;
  }

  /** Declares a name for one side of the schema that the declaration has under `key`, and returns the name. */
  declare(name: string, key: string, value: ValueSchema, side: Side): string {
    const shape = this.shapeOf(name, value, side);
    const type = `remand.TypeOf<Schemas['${key}'], '${side === 'given' ? 'input' : 'output'}', ${shape}>`;
    this.#declarations.push(() => `export type ${name} = ${type};`);
    return name;
  }

  /** The type that can be read from a schema's JSON Schema. If it is new, it is named after `owner`. */
  shapeOf(owner: string, value: ValueSchema, side: Side): string {
    const { schema, optional } = remembered(this.#types[side], value, () => declaredType(value.zod, side));
    const key = JSON.stringify(schema);
    const name = this.#shapeNames.get(key) ?? this.#names.helper(owner, 'Shape');
    if (!this.#shapeNames.has(key)) this.#write(name, schema);
    this.#shapeNames.set(key, name);
    return optional ? `${name} | undefined` : name;
  }

  async text(): Promise<string> {
    const texts: string[] = [];
    for (const declaration of this.#declarations) texts.push((await declaration()).trim());
    return texts.join('\n\n');
  }

  #write(name: string, root: JsonObject): void {
    const references = new Map([['#', name]]);
    const declare = (typeName: string, schema: Json | undefined): void => {
      const type = typeSchemaOf(schema, nameOf);
      this.#declarations.push(async () => {
        // The library would rewrite a name that has `_`, `$` or a letter after a digit.
        const text = await compile(type, 'Placeholder', OPTIONS);
        return text.replace(/(?<=^export \w+ )Placeholder/m, () => typeName);
      });
    };
    const nameOf = (reference: string): string => {
      const known = references.get(reference);
      if (known) return known;
      const id = reference.replace('#/$defs/', '');
      const part = this.#names.helper(name, id.startsWith('__schema') ? 'Part' : id);
      references.set(reference, part);
      declare(part, resolveReference(root, reference));
      return part;
    };
    declare(name, root);
  }
}
