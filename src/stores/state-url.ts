import { UserError } from "../model/user-error.ts";

/** It goes into a tag, in front of a slash. */
export const STACK_NAME = /^[\w.-]{1,64}$/;

const SETTINGS = ["region", "profile", "endpoint"];

/** What `dynamodb://TABLE/STACK?region=…` says. */
export interface SharedLocation {
  readonly table: string;
  readonly stack: string;
  readonly region?: string;
  readonly profile?: string;
  readonly endpoint?: string;
}

export function isHttpUrl(text: string): boolean {
  return /^https?:\/\//.test(text) && URL.canParse(text);
}

/** Undefined for the path of a file. */
export function sharedLocationOf(state: string): SharedLocation | undefined {
  if (!/^([a-z][a-z\d+.-]*:\/\/|dynamodb:)/i.test(state)) return undefined;
  const [, table, stack, query] = /^dynamodb:\/\/([^/?]+)\/([^/?]+)(?:\?(.*))?$/.exec(state) ?? [];
  if (!table || !stack) throw new UserError("Give the path of a local file, or dynamodb://TABLE/STACK.");
  if (!/^[\w.-]{3,255}$/.test(table))
    throw new UserError("For TABLE, use 3 to 255 letters, digits, dots, hyphens and underscores.");
  if (!STACK_NAME.test(stack))
    throw new UserError("For STACK, use up to 64 letters, digits, dots, hyphens and underscores.");
  const settings = new URLSearchParams(query);
  for (const [name, value] of settings) {
    // An "&" in an endpoint's password makes the rest of that look like a name.
    const other = state.includes("@") ? 'no others. Write an "&" in a password as %26' : `not "${name}"`;
    if (!SETTINGS.includes(name)) throw new UserError(`It takes ${SETTINGS.join(", ")}, and ${other}.`);
    if (value === "" || settings.getAll(name).length > 1) throw new UserError(`Give ${name} one value.`);
  }
  const { region, profile, endpoint } = Object.fromEntries(settings);
  if (endpoint !== undefined && !isHttpUrl(endpoint))
    throw new UserError("Give the endpoint in full, such as http://127.0.0.1:8000.");
  return { table, stack, region, profile, endpoint };
}

/** For messages. It leaves out the settings, since an endpoint may hold a password. */
export function nameOf({ table, stack }: SharedLocation): string {
  return `dynamodb://${table}/${stack}`;
}
