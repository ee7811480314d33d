import type { Exported } from "../manifests/sources.ts";
import { isObject, type Json } from "../model/json.ts";
import { OBJECT_LIMIT } from "../model/limits.ts";
import { SENSITIVE } from "../model/sensitive.ts";
import { messageOf } from "../model/user-error.ts";
import { DECLARED, plain } from "./plain.ts";
import { holdsSecret } from "./secret.ts";
import { ProgramError, textOfOutput } from "./tokens.ts";

const OUTPUT = /(?<!\$)\$\{(ref|secret):/;
const URL_PASSWORD = /:\/\/[^/\s:]*:[^/\s]+@/;
const CREDENTIAL_NAME = /(pass(word|wd|phrase)?|secret|token|credentials?|(secret|access|private|api)[_-]?key)$/i;

/** Whether to conceal the text that an export has under a key. */
type IsSecret = (key: string, text: string) => boolean;

const isRecord = (value: unknown): value is Record<string, unknown> =>
  isObject(value) && !(DECLARED in value) && [null, Object.prototype].includes(Object.getPrototypeOf(value));

/** A module exports these for other modules to use. */
function isCode(value: unknown): boolean {
  return typeof value === "function" ? textOfOutput(value) === undefined : isObject(value) && DECLARED in value;
}

function isForOtherModules(value: unknown): boolean {
  const members: unknown[] = Array.isArray(value) || isRecord(value) ? Object.values(value) : [value];
  return value === undefined || (members.length > 0 && members.every(isCode));
}

/** A whole text is concealed, since `secret` may have been given one of the outputs in it. */
const isMarked: IsSecret = (_key, text) => holdsSecret(text);

/** A program that was written before exports were printed has marked no password. */
const seemsSecret: IsSecret = (key, text) =>
  holdsSecret(text) ||
  URL_PASSWORD.test(text.replace(/\$\{ref:[^}]*\}/g, "x")) ||
  (CREDENTIAL_NAME.test(key) && !OUTPUT.test(text));

function concealed(value: Json, isSecret: IsSecret): Json {
  return JSON.parse(JSON.stringify(value), (key, member: unknown) =>
    typeof member !== "object" && isSecret(key, String(member)) ? SENSITIVE : member,
  );
}

/** A program does not fail for what it exports. */
function exportsOf(given: unknown, shown: (value: Json) => Json): Exported[] {
  if (!isRecord(given)) return [];
  const { default: main, ...named } = given;
  const left = { values: OBJECT_LIMIT.values };
  // A module loader may offer the named exports as the default one too.
  return Object.entries({ ...(isRecord(main) ? main : { default: main }), ...named }).flatMap(
    ([name, value]): Exported[] => {
      try {
        return isForOtherModules(value) ? [] : [{ name, value: shown(plain(value, true, [name], left)) }];
      } catch (error) {
        return [{ name, problem: messageOf(error) }];
      }
    },
  );
}

/** What a function returned to the library. It goes back to the same code, so plain data is kept. */
export function exportsOfResult(returned: unknown): Exported[] {
  return exportsOf(returned, (value) => concealed(value, isMarked));
}

/** The outputs among a module's exports. These are printed, and a constant may be a password for another module. */
export function exportsOfModule(namespace: unknown): Exported[] {
  return exportsOf(namespace, (value) => {
    if (!OUTPUT.test(JSON.stringify(value))) throw new ProgramError("it holds no output of a resource.");
    return concealed(value, seemsSecret);
  });
}
