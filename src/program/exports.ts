import type { Exported } from "../manifests/sources.ts";
import { isObject, type Json } from "../model/json.ts";
import { OBJECT_LIMIT } from "../model/limits.ts";
import { SENSITIVE } from "../model/sensitive.ts";
import { messageOf } from "../model/user-error.ts";
import { DECLARED, plain } from "./plain.ts";
import { holdsSecret } from "./secret.ts";
import { textOfOutput } from "./tokens.ts";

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
function concealed(value: Json): Json {
  return JSON.parse(JSON.stringify(value), (_key, member: unknown) =>
    typeof member !== "object" && holdsSecret(String(member)) ? SENSITIVE : member,
  );
}

/** The outputs among a module's exports, or in what a function returned. A program does not fail for what it exports. */
export function exportsOf(given: unknown): Exported[] {
  if (!isRecord(given)) return [];
  const { default: main, ...named } = given;
  const left = { values: OBJECT_LIMIT.values };
  // A module loader may offer the named exports as the default one too.
  return Object.entries({ ...(isRecord(main) ? main : { default: main }), ...named }).flatMap(
    ([name, value]): Exported[] => {
      try {
        return isForOtherModules(value) ? [] : [{ name, value: concealed(plain(value, true, [name], left)) }];
      } catch (error) {
        return [{ name, problem: messageOf(error) }];
      }
    },
  );
}
