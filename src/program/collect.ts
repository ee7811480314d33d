import { AsyncLocalStorage } from "node:async_hooks";
import { isAbsolute, relative } from "node:path";
import { fileURLToPath } from "node:url";
import type { Described, GivenName } from "../manifests/sources.ts";
import type { JsonObject } from "../model/json.ts";
import { describeExcess, FILE_LIMIT, formatCount, MOST_OBJECTS, subtractSize } from "../model/limits.ts";
import { ProgramError } from "./tokens.ts";

/** What one run of a program has said so far. */
interface Scope {
  push(described: Described): void;
  region?: string;
  /** The type of the first Cloud Control resource that asked for each address. */
  firstTypes?: Map<string, string>;
}

/** On the global object, so that a program may import another copy of evenkeel than the one that runs it. */
const CURRENT = Symbol.for("evenkeel.program");
if (!Reflect.has(globalThis, CURRENT)) Reflect.set(globalThis, CURRENT, new AsyncLocalStorage());
const current: AsyncLocalStorage<Scope> = Reflect.get(globalThis, CURRENT);

/** This file is one folder below the root of the source, and of the bundle. */
const OWN_FOLDER = fileURLToPath(new URL("..", import.meta.url));
const FRAME = /(?:\(|at (?:async )?)((?:file:\/\/|\/|[A-Z]:\\).+?):(\d+):\d+\)?$/gm;

export function shownPath(path: string): string {
  const near = relative(process.cwd(), path);
  return near.startsWith("..") || isAbsolute(near) ? path : near;
}

/** The innermost line of a stack that the user wrote. */
export function placeIn(stack = ""): Pick<Described, "file" | "line"> | undefined {
  for (const [, location = "", line] of stack.matchAll(FRAME)) {
    const path = location.startsWith("file:") ? fileURLToPath(location) : location;
    if (!path.startsWith(OWN_FOLDER) && !/[/\\]node_modules[/\\]/.test(path))
      return { file: shownPath(path), line: Number(line) };
  }
  return undefined;
}

/** Outside a program, as in a unit test, it does nothing. */
export function describe(value: JsonObject, fieldsAt?: readonly string[], given?: GivenName): void {
  current.getStore()?.push({ value, fieldsAt, given, ...(placeIn(new Error().stack) ?? { file: "(program)" }) });
}

export const programScope = (): Scope | undefined => current.getStore();

export const isInProgram = (): boolean => current.getStore() !== undefined;

/** Runs a program, and returns the manifests that it described. Any that come after its end go to `onLate`, or join the list. */
export async function collect(program: () => unknown, onLate?: (late: Described) => void): Promise<Described[]> {
  const described: Described[] = [];
  let ended = false;
  const left = { ...FILE_LIMIT };
  const push = (one: Described): void => {
    if (ended && onLate) {
      onLate(one);
      return;
    }
    // A loop that never ends would otherwise run until the memory does.
    const excess = subtractSize(one.value, left);
    if (excess) throw new ProgramError(`What the program declares ${describeExcess(excess, FILE_LIMIT)}.`);
    if (described.push(one) > MOST_OBJECTS)
      throw new ProgramError(
        `A program may declare at most ${formatCount(MOST_OBJECTS)} objects. Look for a loop that does not end.`,
      );
  };
  await current.run({ push }, program);
  ended = true;
  return described;
}
