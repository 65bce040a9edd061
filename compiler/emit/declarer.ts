import { type InterfaceDeclarationStructure, type StatementStructures, StructureKind } from 'ts-morph';
import { type Lowered, type NodeSource, sourceOf } from '../lower/lowered.js';
import { modelOf } from '../lower/model.js';
import { type Role, TypeNames } from './names.js';
import { Sources } from './sources.js';
import { type Side, ValueTypes } from './value-types.js';

export type Property = NonNullable<InterfaceDeclarationStructure['properties']>[number];

/** Collects the types of one generated module. What declares a type returns its name. */
export class Declarer {
  readonly workflow: Lowered;
  readonly names: TypeNames;
  readonly values: ValueTypes;
  readonly sources: Sources;
  readonly statements: StatementStructures[] = [];

  constructor(workflow: Lowered) {
    this.workflow = workflow;
    this.names = new TypeNames(workflow.nodes.map(({ label }) => label));
    this.values = new ValueTypes(this.names);
    this.sources = new Sources(modelOf(workflow), this.names);
  }

  alias(label: string, role: Role, type: string): string {
    const name = this.names.of(label, role);
    this.statements.push({ kind: StructureKind.TypeAlias, isExported: true, name, type });
    return name;
  }

  /** One side of the schema in an option of a node, if it has that option. */
  value(label: string, role: Role, option: keyof NodeSource['schemas'], side: Side): string | undefined {
    const schema = sourceOf(this.workflow, label).schemas[option];
    return schema && this.values.declare(this.names.of(label, role), `${label}.${option}`, schema, side);
  }

  object(name: string, properties: Property[], more: Partial<InterfaceDeclarationStructure> = {}): void {
    this.statements.push({ ...more, kind: StructureKind.Interface, isExported: true, name, properties });
  }
}

export function unionOf(words: readonly string[]): string {
  return words.map((word) => `'${word}'`).join(' | ') || 'never';
}

export function keyOf(label: string): string {
  return label.includes('-') ? `'${label}'` : label;
}
