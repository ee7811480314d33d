// Each function plans one setting. A protection that leaves the manifest is never reset: it is no longer managed.
import { HOUR } from "../../../model/clock.ts";
import { DEFAULT_RECOVERY_DAYS } from "../table/spec.ts";
import { type Decision, leftAlone, type Operation, operation, refusal } from "./decisions.ts";
import type { PlannerInput } from "./input.ts";
import { replicaRemovals } from "./replicas.ts";

/** For this long after we create a table, enabling TTL is part of creating it. Later it may hold items that would expire. */
const NEW_TABLE_AGE = HOUR;

export function planProtection({ comparison }: PlannerInput): Operation[] {
  const change = comparison.change("deletionProtectionEnabled");
  if (!change) return [];
  const enabled = change.to === true;
  const summary = `switch deletion protection ${enabled ? "on" : "off"}`;
  return [operation({ type: "setProtection", enabled }, { id: "protection", summary, changes: [change] })];
}

export function planClass({ comparison, spec: { tableClass = "STANDARD" } }: PlannerInput): Operation[] {
  const changes = comparison.changes(["tableClass"], "STANDARD");
  if (changes.length === 0) return [];
  return [operation({ type: "setClass", tableClass }, { id: "class", summary: "change the table class", changes })];
}

/** A view type cannot change in place: the stream is switched off, and a new one is started (D17). */
export function planStream(input: PlannerInput): Decision[] {
  const { live, spec, initial, comparison, terms, inlineReplicas } = input;
  const toggle = comparison.change("streamEnabled", false);
  const change = toggle ?? comparison.change("streamViewType");
  if (!change) return [];
  const viewType = initial.stream?.viewType;
  const enable = operation(
    { type: "enableStream", viewType },
    {
      id: "stream:enable",
      summary: `start a ${viewType} stream`,
      changes: live.stream?.enabled ? [] : comparison.changes(["streamEnabled", "streamViewType"]),
      after: ["stream:disable"],
    },
  );
  const start = spec.stream?.enabled ? [enable] : [];
  if (!live.stream?.enabled) return start;

  // AWS switches the stream on for replicas, and then refuses to end it (D24).
  const replicas = live.replicas.map(({ region }) => region);
  const { regions: leaving, after, needs } = replicaRemovals(input, replicas);
  const willHaveReplicas = leaving.length < replicas.length || (inlineReplicas?.declared.length ?? 0) > 0;
  if (willHaveReplicas && toggle) return [leftAlone("the stream stays on, for the table's replicas", [change.path])];
  if (willHaveReplicas && replicas.length > 0) {
    const cause = `${terms.pathOf(change.path)} cannot change while the table has replicas`;
    return [refusal({ cause, remedy: `Set it to ${change.from}.` }, [change])];
  }
  const disable = operation(
    { type: "disableStream" },
    {
      id: "stream:disable",
      summary: toggle ? "switch the stream off" : "switch the stream off in order to change its view type",
      changes: [change],
      loses: "the stream, on whose ARN its consumers depend",
      after,
      needs,
    },
  );
  return [disable, ...start];
}

/** Another attribute means switching TTL off, then on again when AWS next allows it (D18). */
export function planTtl({ live, spec, initial, comparison, time }: PlannerInput): Decision[] {
  const toggle = comparison.change("ttl.enabled", false);
  const change = toggle ?? comparison.change("ttl.attributeName");
  if (!live.ttl || !change) return [];
  const attribute = spec.ttl?.enabled ? initial.ttl?.attribute : undefined;
  const isNew = time?.createdAt !== undefined && time.now - time.createdAt < NEW_TABLE_AGE;
  // Both halves of a rename need the consent, since the first alone would leave the table with no expiry at all.
  const loses = isNew || attribute === undefined ? undefined : `items whose ${attribute} is in the past`;
  const disable = operation(
    { type: "disableTtl", attribute: live.ttl.attribute, nextAttribute: attribute },
    {
      id: "ttl:disable",
      summary: toggle ? "switch TTL off" : "switch TTL off in order to change its attribute",
      changes: [change],
      loses,
    },
  );
  if (attribute === undefined) return live.ttl.enabled ? [disable] : [];
  const enable = operation(
    { type: "enableTtl", attribute },
    {
      id: "ttl:enable",
      summary: `expire items by ${attribute}`,
      changes: live.ttl.enabled ? [] : [change, { path: "ttl.attributeName", from: null, to: attribute }],
      loses,
      after: [disable.id],
    },
  );
  if (!live.ttl.enabled) return [enable];
  return [disable, leftAlone("AWS allows one change of TTL an hour, so the new attribute needs a later run"), enable];
}

export function planRecovery({ live, spec, comparison }: PlannerInput): Operation[] {
  const enabled = spec.recovery?.enabled;
  if (!live.recovery || enabled === undefined) return [];
  const toggle = comparison.change("pointInTimeRecovery.enabled");
  const period = enabled
    ? comparison.change("pointInTimeRecovery.recoveryPeriodInDays", DEFAULT_RECOVERY_DAYS)
    : undefined;
  if (!toggle && !period) return [];
  const shorter = period?.from && Number(period.to) < Number(period.from);
  return [
    operation(
      { type: "setRecovery", enabled, days: period && Number(period.to) },
      {
        id: "recovery",
        summary: toggle ? `switch point-in-time recovery ${enabled ? "on" : "off"}` : "change the recovery period",
        changes: [toggle, period].filter((change) => change !== undefined),
        loses: !enabled
          ? "every restore point"
          : shorter
            ? `the restore points older than ${period.to} days`
            : undefined,
      },
    ),
  ];
}
