import { SECOND } from "../model/clock.ts";
import { parseDuration } from "../model/duration.ts";
import type { Policies, Resource, RetryPolicy } from "../model/resource.ts";
import { closestTo } from "../model/suggest.ts";
import {
  ADOPT,
  APPROVE,
  CROSSPLANES,
  OURS,
  PAUSED,
  POLL_INTERVAL,
  PROTECT,
  RECONCILE_REQUESTED_AT,
  RETRY_AFTER,
  RETRY_MAX_DELAY,
} from "./annotations.ts";
import type { Report } from "./dialect.ts";
import type { Envelope } from "./envelope.ts";

/** Crossplane's fifteen valid sets, by the initials of Observe, Create, Update, Delete and LateInitialize. */
const POLICY_SETS = new Set("*,,O,OL,OU,OUL,OD,OC,OCL,OCD,OCDL,OCU,OCUL,OCUD,OCUDL".split(","));

function annotationPath(name: string): string[] {
  return ["metadata", "annotations", name];
}

/** A misspelt control would otherwise fail silently, and that control may be what protects a table. */
export function checkAnnotationNames(names: readonly string[], report: Report): void {
  const known = [...OURS, ...CROSSPLANES];
  for (const name of names.filter((candidate) => !known.includes(candidate))) {
    const meant = closestTo(name, known);
    if (name.startsWith("evenkeel.")) {
      report.error(
        annotationPath(name),
        `unknown annotation. ${meant ? `Did you mean "${meant}"?` : `Ours are ${OURS.join(", ")}.`}`,
      );
    } else if (meant) report.warn(annotationPath(name), `has no effect. Did you mean "${meant}"?`);
  }
}

function readFlag(annotations: Readonly<Record<string, string>>, name: string, report: Report): boolean {
  const value = annotations[name] ?? "false";
  if (value !== "true" && value !== "false") {
    // Crossplane accepts any value for its own annotation, and acts only on the exact one.
    report[name === PAUSED ? "warn" : "error"](annotationPath(name), `must be exactly "true" or "false"`);
  }
  return value === "true";
}

function readRetryPolicy(annotations: Readonly<Record<string, string>>, report: Report): RetryPolicy {
  const duration = (name: string, severity: keyof Report, alternative = ""): number | undefined => {
    const text = annotations[name];
    const milliseconds = text === undefined ? undefined : parseDuration(text);
    if (text === undefined || (milliseconds !== undefined && milliseconds >= SECOND)) return milliseconds;
    report[severity](annotationPath(name), `must be a duration of at least 1s, such as 30m or 1h30m${alternative}`);
    return undefined;
  };
  const retryAfter = annotations[RETRY_AFTER] === "never" ? "never" : duration(RETRY_AFTER, "error", ', or "never"');
  const maxDelay = duration(RETRY_MAX_DELAY, "error");
  if (maxDelay !== undefined && (retryAfter === "never" || maxDelay < (retryAfter ?? 0))) {
    report.error(annotationPath(RETRY_MAX_DELAY), `cannot be shorter than ${RETRY_AFTER}`);
  }
  // Crossplane ignores a poll interval that it cannot read.
  return {
    retryAfter,
    maxDelay,
    pollInterval: duration(POLL_INTERVAL, "warn"),
    requestedAt: annotations[RECONCILE_REQUESTED_AT],
  };
}

function readManagement({ spec }: Envelope, report: Report): Omit<Policies, "protect"> {
  const { managementPolicies: listed = ["*"], deletionPolicy } = spec;
  const initials = [..."*OCUDL"].filter((initial) => listed.some((policy) => policy.startsWith(initial))).join("");
  if (!POLICY_SETS.has(initials)) {
    const rule = initials.includes("*")
      ? '"*" must stand alone'
      : initials.includes("O")
        ? "add Create"
        : "add Observe";
    report.error(["spec", "managementPolicies"], `is not a combination that Crossplane allows: ${rule}`);
  }
  if (deletionPolicy === "Orphan" && initials.includes("D")) {
    const message =
      "is Orphan, but managementPolicies lists Delete. Crossplane would delete the resource; evenkeel keeps it";
    report.warn(["spec", "deletionPolicy"], message);
  }
  const allows = (initial: string): boolean => initials === "*" || initials.includes(initial);
  return {
    create: allows("C"),
    update: allows("U"),
    delete: allows("D") && deletionPolicy !== "Orphan",
    observeOnly: initials === "O" || initials === "OL",
    paused: initials === "",
  };
}

export function checkConnectionSecret({ metadata, spec }: Envelope, inCluster: boolean, report: Report): void {
  const ref = spec.writeConnectionSecretToRef;
  const at = ["spec", "writeConnectionSecretToRef"];
  if (spec.publishConnectionDetailsTo)
    report.warn(["spec", "publishConnectionDetailsTo"], "has no effect: use writeConnectionSecretToRef");
  if (!ref) return;
  if (!inCluster) report.warn(at, "has no effect: the command line writes no Secrets");
  else if (metadata.namespace === undefined && !ref.namespace)
    report.error([...at, "namespace"], "is required, since the object is cluster-scoped");
  else if (metadata.namespace !== undefined && (ref.namespace ?? metadata.namespace) !== metadata.namespace)
    report.error([...at, "namespace"], "must be the object's own. Take it out");
}

/** Reads what stands outside `forProvider`. `report` takes paths from the object's root. */
export function readControls(
  envelope: Envelope,
  report: Report,
): Pick<Resource, "policies" | "retryPolicy" | "adopt" | "approve"> {
  const annotations = envelope.metadata.annotations ?? {};
  const management = readManagement(envelope, report);
  return {
    policies: {
      ...management,
      paused: readFlag(annotations, PAUSED, report) || management.paused,
      protect: readFlag(annotations, PROTECT, report),
    },
    retryPolicy: readRetryPolicy(annotations, report),
    adopt: readFlag(annotations, ADOPT, report),
    approve: annotations[APPROVE],
  };
}
