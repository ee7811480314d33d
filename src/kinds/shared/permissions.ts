import type { Permissions } from "../../model/kind.ts";

/** Each list is the names of actions, with spaces between. */
export function actionsOf(prefix: string, read: string, write = "", deletion = ""): Permissions {
  const named = (list: string): string[] =>
    list
      .split(" ")
      .filter(Boolean)
      .map((action) => `${prefix}:${action}`);
  return { read: named(read), write: named(write), delete: named(deletion) };
}

export function together(...all: readonly Permissions[]): Permissions {
  const merged = (use: keyof Permissions): string[] => all.flatMap((permissions) => permissions[use]);
  return { read: merged("read"), write: merged("write"), delete: merged("delete") };
}

/** The actions of these services, for a definition's `calls`. */
export function callsIn(
  { read, write, delete: deletion }: Permissions,
  ...services: string[]
): Record<string, string[]> {
  const callsTo = (service: string): string[] =>
    [...read, ...write, ...deletion].flatMap((name) =>
      name.startsWith(`${service}:`) ? name.slice(service.length + 1) : [],
    );
  return Object.fromEntries(services.map((service) => [service, callsTo(service)]));
}

const READING_VERB = /:(Admin|Batch|Gateway)?(Describe|DoesObjectExist|Get|List|Query|Search|Select|Validate)/i;

/** Whether an action only reads, going by its verb. An unknown verb counts as a write, as do STS's, which issue tokens. */
export function isRead(action: string): boolean {
  return READING_VERB.test(action) && !/^sts:(?!GetCallerIdentity)/i.test(action);
}

/** `iam:PassRole`, followed by the role's ARN unless that comes from another resource. */
export function passRole(arn: string): string {
  return /^arn:[\w-]+:iam::\d{12}:role\/[\w+=,.@/-]+$/.test(arn) ? `iam:PassRole ${arn}` : "iam:PassRole";
}

/** Undefined unless `passRole` limited this permission to one role. */
export function passedRoleOf(permission: string): string | undefined {
  return /^iam:PassRole (.+)$/.exec(permission)?.[1];
}
