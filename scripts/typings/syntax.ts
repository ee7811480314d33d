// Pieces of a declaration file, as text.

export interface Member {
  readonly name: string;
  readonly type: string;
  readonly optional?: boolean;
  readonly doc?: string;
}

export interface ClassDeclaration {
  readonly name: string;
  readonly doc?: string;
  readonly implemented: string;
  readonly parameters: readonly string[];
  readonly members: readonly Member[];
}

export const ADDRESS: Member = { name: "address", type: "string", doc: "As plans and commands name it." };

export function documented(doc: string | undefined, declaration: string): string {
  return doc ? `/** ${doc.replaceAll("*/", "*\\/")} */\n${declaration}` : declaration;
}

export function block(lines: readonly string[]): string {
  return `{\n${lines.join("\n").replace(/^(?=.)/gm, "  ")}\n}`;
}

function memberOf({ name, type, optional, doc }: Member): string {
  const key = /^[A-Za-z_]\w*$/.test(name) ? name : JSON.stringify(name);
  // An undefined field is left out, which `exactOptionalPropertyTypes` must be told.
  return documented(doc, optional ? `readonly ${key}?: ${type} | undefined;` : `readonly ${key}: ${type};`);
}

/** Spelt out, because a service may have a type of its own called Record. */
export function mapOf(value: string): string {
  return `{ readonly [key: string]: ${value} }`;
}

export function objectOf(members: readonly Member[]): string {
  // `{}` would take anything.
  return members.length > 0 ? block(members.map(memberOf)) : mapOf("never");
}

export function listOf(item: string): string {
  return /^[\w.]+(<.*>)?$/s.test(item) && !item.includes("> | ") ? `readonly ${item}[]` : `readonly (${item})[]`;
}

export function unionOf(members: readonly string[]): string {
  return [...new Set(members)].join(" | ");
}

export function literalsOf(values: readonly unknown[]): string {
  return unionOf(values.map((value) => JSON.stringify(value)));
}

export function classOf({ name, doc, implemented, parameters, members }: ClassDeclaration): string {
  const body = block([documented(doc, `constructor(${parameters.join(", ")});`), ...members.map(memberOf)]);
  return documented(doc, `export declare class ${name} implements ${implemented} ${body}`);
}

/** A class's nested types go in a namespace of its name, where they cannot clash with another's. */
export function namespaceOf(name: string, declarations: readonly string[]): string[] {
  return declarations.length > 0 ? [`export declare namespace ${name} ${block(declarations)}`] : [];
}
