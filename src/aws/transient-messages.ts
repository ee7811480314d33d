import { MINUTE } from "../model/clock.ts";
import { PROPAGATION_TIME } from "../model/failure.ts";
import type { Verdict } from "./errors.ts";

/** For a refusal that a recent change elsewhere may cause. The remedy is for when the refusal lasts. */
export function notVisibleYet(remedy: string): Verdict {
  return { class: "transient", transientFor: PROPAGATION_TIME, remedy };
}

/** For a refusal which says that the resource is not as it was just read. */
export function staleRead(remedy = "If it goes on, compare the resource in AWS with its manifest."): Verdict {
  return { class: "busy", transientFor: 5 * MINUTE, remedy };
}

export function anyOf(...patterns: string[]): RegExp {
  return new RegExp(patterns.join("|"), "i");
}

export const ROLE_NOT_ASSUMED = /cannot be assumed|(to|not) assume/i;

const IAM_NOT_VISIBLE = anyOf(
  ROLE_NOT_ASSUMED.source,
  "trust ?(policy|relationship)|trusted entit",
  "execution role|role validation|not a valid role|role can perform",
  "(not|n't) (have|include) (the )?(required |sufficient |necessary )?permission",
  "not authorized to|ServiceAccessDenied",
  "invalid principal|PrincipalNotFound|Invalid value for the parameter Policy",
  "(invalid|authorize) (IAM )?instance ?profile",
  "cannot access stream|could not deliver test message|invalid for CreateGrant",
  // A service relays this about the session of a new role. By itself, it is about the caller's credentials.
  String.raw`\. The security token .* is invalid|security token .* is invalid\. \(Service:`,
);

const MESSAGES: readonly (readonly [RegExp, Verdict])[] = [
  [/rate exceeded/i, { class: "throttled" }],
  [
    IAM_NOT_VISIBLE,
    notVisibleYet("If it goes on, check that the role or principal exists, and its trust policy and permissions."),
  ],
  [
    anyOf("does(n't| not) exist", "(cannot|could not) be found", "IDs are invalid"),
    notVisibleYet("If it goes on, check that what it names exists in this account and region."),
  ],
  [
    anyOf("has dependencies", "DependencyViolation", "be deleted since it has", "it is in use"),
    notVisibleYet("If it goes on, remove what still uses it."),
  ],
  [
    anyOf(
      "scheduled for deletion",
      "DeletedRecently",
      String.raw`wait \d+ seconds`,
      "is being deleted",
      "MachineDeleting",
    ),
    notVisibleYet("If it goes on, choose another name, or wait until AWS has released this one."),
  ],
  [
    anyOf(
      "concurrent (update|modification)|conflicting conditional operation|operation (is )?(running|in progress)",
      "following state: Pending|currently being|disabled for mutation|(try again|retry) later",
    ),
    staleRead("If it goes on, find the operation that is in progress on it."),
  ],
];

/** Handlers report most of their services' errors under one code, so only the message tells the transient ones. */
export function verdictOfMessage(message: string): Verdict | undefined {
  return MESSAGES.find(([pattern]) => pattern.test(message))?.[1];
}
