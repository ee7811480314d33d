import { HOUR } from "../../../model/clock.ts";
import { planTagChanges } from "../../shared/tags.ts";
import type { Write } from "../service.ts";
import type { PlanBuilder } from "./plan-builder.ts";
import { departuresOf } from "./plan-replicas.ts";
import { recoveryWrite, taggerOf } from "./requests.ts";
import { DEFAULT_RECOVERY_DAYS } from "./spec.ts";

// Each function here plans one setting. A protection is never reset: removed from the manifest, it is let go.

/** For this long after we create a table, enabling TTL is part of creating it. Later it may hold items that would expire. */
const NEW_TABLE_AGE = HOUR;

export function planTags(builder: PlanBuilder): void {
  const { live, comparison, request } = builder;
  if (live.tags)
    builder.merge(
      planTagChanges(
        comparison,
        { declared: request.spec.tags, live: live.tags, ownerTag: request.ownerTag },
        taggerOf(live),
      ),
    );
}

export function planProtection(builder: PlanBuilder): void {
  const change = builder.comparison.change("deletionProtectionEnabled");
  if (!change) return;
  const summary = `switch deletion protection ${change.to ? "on" : "off"}`;
  builder.update({ DeletionProtectionEnabled: change.to === true }, { id: "protection", summary, changes: [change] });
}

export function planClass(builder: PlanBuilder): void {
  const change = builder.comparison.change("tableClass", "STANDARD");
  if (!change) return;
  const TableClass = builder.request.spec.tableClass ?? "STANDARD";
  builder.update({ TableClass }, { id: "class", summary: "change the table class", changes: [change] });
}

/** A view type cannot change in place: the stream is switched off, and a new one made (D17). */
export function planStream(builder: PlanBuilder): void {
  const { live, comparison, request } = builder;
  const toggle = comparison.change("streamEnabled", false);
  const retype = comparison.change("streamViewType");
  const change = toggle ?? retype;
  if (!change) return;
  if (live.stream?.enabled) {
    // AWS switches the stream on for replicas, and then refuses to end it (D24).
    const departures = live.replicas.length > 0 || toggle ? departuresOf(builder) : {};
    if (!departures) {
      // Until a replica exists, the stream is still ours to switch off.
      if (live.replicas.length === 0 && comparison.removed("streamEnabled")) builder.owned.push("streamEnabled");
      if (toggle) builder.notes.push("the stream stays on, for the table's replicas");
      else
        builder.refuse(
          { cause: "streamViewType cannot change while the table has replicas", remedy: `Set it to ${change.from}.` },
          [change],
        );
      return;
    }
    builder.update(
      { StreamSpecification: { StreamEnabled: false } },
      {
        id: "stream:disable",
        summary: toggle ? "switch the stream off" : "switch the stream off in order to change its view type",
        changes: [change],
        loses: "the stream, on whose ARN its consumers depend",
        lossKey: [live.streamArn ?? null, change.to],
        ...departures,
      },
    );
  }
  if (!request.spec.stream?.enabled) return;
  const viewType = request.initial.stream?.viewType;
  builder.update(
    { StreamSpecification: { StreamEnabled: true, StreamViewType: viewType } },
    {
      id: "stream:enable",
      summary: `start a ${viewType} stream`,
      changes: live.stream?.enabled ? [] : comparison.changes(["streamEnabled", "streamViewType"]),
      claims: comparison.ownable(["streamEnabled", "streamViewType"]),
      after: ["stream:disable"],
    },
  );
}

/** Another attribute means switching TTL off, then on again when AWS next allows it (D18). */
export function planTtl(builder: PlanBuilder): void {
  const { live, comparison, request } = builder;
  const toggle = comparison.change("ttl.enabled", false);
  const change = toggle ?? comparison.change("ttl.attributeName");
  if (!live.ttl || !change) return;
  const write = (Enabled: boolean, AttributeName: string | undefined): Write => ({
    action: "UpdateTimeToLive",
    input: { TableName: live.name, TimeToLiveSpecification: { Enabled, AttributeName } },
  });
  const attribute = request.spec.ttl?.enabled ? request.initial.ttl?.attribute : undefined;
  const { createdAt, now } = request;
  const isNew = createdAt !== undefined && now - createdAt < NEW_TABLE_AGE;
  // Both halves of a rename need the consent, since the first alone would leave the table with no expiry at all.
  const loses = isNew || attribute === undefined ? undefined : `items whose ${attribute} is in the past`;
  const common = { loses, lossKey: attribute, touches: ["ttl"] };
  if (live.ttl.enabled) {
    const summary = toggle ? "switch TTL off" : "switch TTL off in order to change its attribute";
    builder.add(write(false, live.ttl.attribute), {
      id: "ttl:disable",
      summary,
      changes: [change],
      ...common,
      lossKey: [live.ttl.attribute ?? null, attribute ?? null],
    });
  }
  if (attribute === undefined) return;
  if (live.ttl.enabled)
    builder.notes.push("AWS allows one change of TTL an hour, so the new attribute needs a later run");
  builder.add(write(true, attribute), {
    id: "ttl:enable",
    summary: `expire items by ${attribute}`,
    changes: live.ttl.enabled ? [] : [change, { path: "ttl.attributeName", from: null, to: attribute }],
    claims: comparison.ownable(["ttl.enabled", "ttl.attributeName"]),
    after: ["ttl:disable"],
    completesCreation: createdAt !== undefined,
    ...common,
  });
}

export function planRecovery(builder: PlanBuilder): void {
  const { live, comparison, request } = builder;
  const enabled = request.spec.recovery?.enabled;
  if (!live.recovery || enabled === undefined) return;
  const toggle = comparison.change("pointInTimeRecovery.enabled");
  const period = enabled
    ? comparison.change("pointInTimeRecovery.recoveryPeriodInDays", DEFAULT_RECOVERY_DAYS)
    : undefined;
  if (!toggle && !period) return;
  const shorter = period?.from && Number(period.to) < Number(period.from);
  builder.add(recoveryWrite(live.name, enabled, period && Number(period.to)), {
    id: "recovery",
    summary: toggle ? `switch point-in-time recovery ${enabled ? "on" : "off"}` : "change the recovery period",
    changes: [toggle, period].filter((change) => change !== undefined),
    loses: !enabled ? "every restore point" : shorter ? `the restore points older than ${period.to} days` : undefined,
    touches: ["recovery"],
    completesCreation: request.createdAt !== undefined,
  });
}
