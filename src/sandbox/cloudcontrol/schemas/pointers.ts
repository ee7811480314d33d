import { isRecord } from "../../shape.ts";
import type { Model } from "../state.ts";

// A schema points at properties as /properties/Rules/*/Name. Some leave out the *, so every list is entered without it.

export function namesIn(pointer: string): string[] {
  return pointer
    .split("/")
    .slice(2)
    .filter((name) => name !== "*");
}

function objectsIn(value: unknown): Model[] {
  if (Array.isArray(value)) return value.flatMap(objectsIn);
  return isRecord(value) ? [value] : [];
}

/** The objects that hold the property or could hold it, and its name there. */
export function holdersOf(model: Model, pointer: string): { holders: Model[]; name: string } {
  const parents = namesIn(pointer);
  const name = parents.pop() ?? "";
  const holders = parents.reduce((found, parent) => found.flatMap((holder) => objectsIn(holder[parent])), [model]);
  return { holders, name };
}

export function valuesAt(model: Model, pointer: string): unknown[] {
  const { holders, name } = holdersOf(model, pointer);
  return holders.filter((holder) => Object.hasOwn(holder, name)).map((holder) => holder[name]);
}

/** Adds the objects that are missing on the way. It does not enter lists. */
export function setAt(model: Model, pointer: string, value: unknown): void {
  const parents = namesIn(pointer);
  const name = parents.pop() ?? "";
  let holder = model;
  for (const parent of parents) {
    const next = holder[parent] ?? {};
    if (!isRecord(next)) return;
    holder[parent] = next;
    holder = next;
  }
  holder[name] = value;
}

/** A copy that lacks those properties. */
export function without(model: Model, pointers: readonly string[] = []): Model {
  const copy = structuredClone(model);
  for (const pointer of pointers) {
    const { holders, name } = holdersOf(copy, pointer);
    for (const holder of holders) delete holder[name];
  }
  return copy;
}

/** Whether a path into a model, such as /Rules/0/Name, leads to the property or into it. */
export function leadsInto(path: string, pointer: string): boolean {
  const names = path
    .split("/")
    .slice(1)
    .filter((name) => !/^(\d+|-)$/.test(name));
  return namesIn(pointer).every((name, position) => names[position] === name);
}
