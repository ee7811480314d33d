import { AwsError, validationError } from "./errors.ts";

/** Checks untrusted JSON and returns a typed copy. Broken constraints are collected, because AWS reports them all. */
export type Shape<T> = (value: unknown, path: string, violations: string[]) => T;
export type Infer<S> = S extends Shape<infer T> ? T : never;

type Members = Record<string, Shape<unknown>>;
type Struct<Required extends Members, Optional extends Members> = { [K in keyof Required]: Infer<Required[K]> } & {
  [K in keyof Optional]?: Infer<Optional[K]>;
};

interface Bounds {
  min?: number;
  max?: number;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function wrongType(path: string, expected: string): AwsError {
  return new AwsError("SerializationException", `Expected ${expected} at '${path}'`);
}

function violation(value: unknown, path: string, constraint: string): string {
  const shown = value === null ? "null" : `'${typeof value === "object" ? JSON.stringify(value) : value}'`;
  return `Value ${shown} at '${path}' failed to satisfy constraint: Member must ${constraint}`;
}

function brokenBound(measure: "length" | "value", size: number, { min, max }: Bounds): string | undefined {
  if (min !== undefined && size < min) return `have ${measure} greater than or equal to ${min}`;
  if (max !== undefined && size > max) return `have ${measure} less than or equal to ${max}`;
  return undefined;
}

export function text(bounds: Bounds & { pattern?: string } = {}): Shape<string> {
  const pattern = bounds.pattern === undefined ? undefined : new RegExp(`^(?:${bounds.pattern})$`);
  return (value, path, violations) => {
    if (typeof value !== "string") throw wrongType(path, "a string");
    if (pattern && !pattern.test(value)) {
      violations.push(violation(value, path, `satisfy regular expression pattern: ${bounds.pattern}`));
    }
    const broken = brokenBound("length", value.length, bounds);
    if (broken) violations.push(violation(value, path, broken));
    return value;
  };
}

export function integer(bounds: Bounds = {}): Shape<number> {
  return (value, path, violations) => {
    if (typeof value !== "number" || !Number.isInteger(value)) throw wrongType(path, "an integer");
    const broken = brokenBound("value", value, bounds);
    if (broken) violations.push(violation(value, path, broken));
    return value;
  };
}

export const number: Shape<number> = (value, path): number => {
  if (typeof value !== "number" || !Number.isFinite(value)) throw wrongType(path, "a number");
  return value;
};

export const boolean: Shape<boolean> = (value, path): boolean => {
  if (typeof value !== "boolean") throw wrongType(path, "a boolean");
  return value;
};

export const anything: Shape<unknown> = (value): unknown => value;

export function oneOf<const T extends string>(...choices: T[]): Shape<T> {
  return (value, path, violations) => {
    if (typeof value !== "string") throw wrongType(path, "a string");
    if (!choices.includes(value as T)) {
      violations.push(violation(value, path, `satisfy enum value set: [${choices.join(", ")}]`));
    }
    return value as T;
  };
}

export function list<T>(member: Shape<T>, bounds: Bounds = {}): Shape<T[]> {
  return (value, path, violations) => {
    if (!Array.isArray(value)) throw wrongType(path, "a list");
    const broken = brokenBound("length", value.length, bounds);
    if (broken) violations.push(violation(value, path, broken));
    return value.map((item, position) => member(item, `${path}.${position + 1}.member`, violations));
  };
}

export function dictionary<T>(key: Shape<string>, member: Shape<T>): Shape<Record<string, T>> {
  return (value, path, violations) => {
    if (!isRecord(value)) throw wrongType(path, "a map");
    return Object.fromEntries(
      Object.entries(value).map(([name, item]) => [
        key(name, path, violations),
        member(item, `${path}.${name}`, violations),
      ]),
    );
  };
}

/** As in AWS, null counts as absent and unknown members are dropped. */
export function struct<Required extends Members, Optional extends Members = Record<never, never>>(
  required: Required,
  optional?: Optional,
): Shape<Struct<Required, Optional>> {
  const members = Object.entries({ ...required, ...optional }).map(([name, shape]) => ({
    name,
    shape,
    label: name.charAt(0).toLowerCase() + name.slice(1),
  }));
  return (value, path, violations) => {
    if (!isRecord(value)) throw wrongType(path, "an object");
    const copy: Record<string, unknown> = {};
    for (const { name, shape, label } of members) {
      const memberPath = path ? `${path}.${label}` : label;
      const member = value[name] ?? null;
      if (member !== null) copy[name] = shape(member, memberPath, violations);
      else if (name in required) violations.push(violation(null, memberPath, "not be null"));
    }
    return copy as Struct<Required, Optional>;
  };
}

/** Throws what AWS throws for input that breaks its API model. */
export function parse<T>(shape: Shape<T>, value: unknown, path = ""): T {
  const violations: string[] = [];
  const parsed = shape(value, path, violations);
  if (violations.length === 0) return parsed;
  const count = violations.length === 1 ? "1 validation error" : `${violations.length} validation errors`;
  throw validationError(`${count} detected: ${violations.join("; ")}`);
}
