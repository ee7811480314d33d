// The overrides for every type whose only special case is that a scalable target may hold some of its properties.
import { type JsonObject, sameJson } from "../../../model/json.ts";
import type { Need } from "../../../model/links.ts";
import type { Change } from "../../../model/step.ts";
import { type Hold, holdOn, readScalers, type Scalers } from "../../appautoscaling/held-capacity.ts";
import { TARGET_READS } from "../../appautoscaling/permissions.ts";
import { scalableKey } from "../../shared/link-keys.ts";
import type { PatchOperation } from "../compare/patch.ts";
import { pathsTo } from "../schema/paths.ts";
import { valueAt, withValueAt } from "../schema/values.ts";
import type { Draft, Edit, Edits, TypeOverrides } from "./overrides.ts";
import { SCALABLE_PROPERTIES } from "./scalable-properties.ts";
import { type DimensionProperty, type ScaledField, scaledFieldsIn } from "./scaled-fields.ts";

type Properties = readonly DimensionProperty[];

const isWithin = (path: string, outer: string): boolean => pathsTo(path).includes(outer);

/** The live fields that a patch could change: those that differ from the manifest, or that a read does not show. */
function fieldsAtRisk(
  properties: Properties,
  region: string,
  { live, desired, owned }: { live: JsonObject; desired: JsonObject; owned: readonly string[] },
): ScaledField[] {
  const scalable = properties.filter(({ isOnDemand }) => !isOnDemand?.(live) && !isOnDemand?.(desired));
  const naming = { ...desired, ...live };
  const declared = new Map(scaledFieldsIn(scalable, region, desired, naming).map(({ path, value }) => [path, value]));
  const owns = (outer: string): boolean => owned.some((path) => isWithin(path, outer));
  return scaledFieldsIn(scalable, region, live, naming).filter(({ path, value, property: { ownScaling } }) => {
    if (ownScaling !== undefined && owns(path.replace(/\w+$/, ownScaling))) return false;
    const wanted = declared.get(path);
    return wanted === undefined ? value !== undefined && owns(path) : !sameJson(wanted, value);
  });
}

function inspector(properties: Properties): TypeOverrides["inspect"] {
  const namespace = properties[0]?.dimension.split(":")[0];
  return async ({ aws, caller, region, state }, found, { owned, removing, neighbours }) => {
    const fields = removing ? [] : fieldsAtRisk(properties, region, { live: found.properties, desired: state, owned });
    const scalersByRegion = new Map<string, Scalers>();
    for (const there of new Set(fields.map((field) => field.region))) {
      const asked = fields.filter((field) => field.region === there);
      scalersByRegion.set(there, await readScalers(aws, there, asked, { neighbours, caller }, namespace));
    }
    return { scalersByRegion };
  };
}

interface CheckedField extends ScaledField {
  readonly hold: Hold;
  /** Why Auto Scaling could not be asked about it. */
  readonly unchecked?: string;
}

/** Without permission to ask, the stack's own targets are the only ones known. */
function checkField(field: ScaledField, { inspection, neighbours }: Draft): CheckedField {
  const scalers = inspection.scalersByRegion?.get(field.region);
  if (!scalers || "answer" in scalers) return { ...field, hold: holdOn(field.path, field, scalers, neighbours) };
  const answer = neighbours(field.key).length > 0 ? [field.key] : [];
  const unchecked = answer.length === 0 ? scalers.refusal.cause : undefined;
  return { ...field, hold: holdOn(field.path, field, { answer }, neighbours), unchecked };
}

const pointerOf = (path: string): string => `/${path.replaceAll(".", "/")}`;

function presentValue({ property: { shownAs }, value }: ScaledField, live: JsonObject): ScaledField["value"] {
  return shownAs === undefined ? value : valueAt(live, shownAs.split("."));
}

/** Every patch carries the declared write-only values. A scaled one goes at its present value instead, or not at all. */
function keepingScaled(fields: readonly ScaledField[], live: JsonObject): NonNullable<Edit["amend"]> {
  return (patch) =>
    patch.flatMap((operation): PatchOperation[] => {
      const field = fields.find(({ path }) => operation.path === pointerOf(path));
      if (!field) return [operation];
      const value = presentValue(field, live);
      return value === undefined ? [] : [{ op: "add", path: operation.path, value }];
    });
}

/** A write-only value is compared with the property that shows it only in the run that removes its target. */
function comparedState(checked: readonly CheckedField[], { found, neighbours }: Draft): JsonObject {
  return checked.reduce((live, field) => {
    const value = field.property.shownAs === undefined ? undefined : presentValue(field, live);
    const isFreed = neighbours(field.key).some(({ disposition }) => disposition === "removing");
    return value !== undefined && isFreed ? withValueAt(live, field.path.split("."), value) : live;
  }, found.properties);
}

function notesOf(checked: readonly CheckedField[], { comparison, edits, replace }: Edits): string[] {
  const touches = (changes: readonly Change[], outer: string): boolean =>
    changes.some(({ path }) => isWithin(path, outer));
  const notes = checked.flatMap(({ path, value, resourceId, hold, unchecked }) => {
    const isResent = value === undefined && edits.length > 0;
    const differs =
      touches(comparison.leftAlone, path) || (value !== undefined && comparison.unverified.includes(path));
    if (hold.is === "held") return isResent || differs ? hold.note : [];
    if (unchecked === undefined || !(isResent || touches([...comparison.changes, ...replace], path))) return [];
    return `${path} is set as declared, and whether a scalable target on ${resourceId} holds it could not be checked: ${unchecked}`;
  });
  return [...new Set(notes)];
}

function editor(properties: Properties): TypeOverrides["edit"] {
  return (draft, plain) => {
    const { region, found, desired, owned } = draft;
    const fields = fieldsAtRisk(properties, region, { live: found.properties, desired, owned });
    const checked = fields.map((field) => checkField(field, draft));
    const held = checked.filter(({ hold }) => hold.is === "held");
    const isHeld = (path: string): boolean => held.some((field) => isWithin(path, field.path));
    const live = comparedState(checked, draft);
    const planned = plain({
      ...draft,
      compare: (options) => draft.compare({ leaveAlone: isHeld, live, ...options }),
    });

    const needsAt = (path: string): Need[] =>
      checked.flatMap(({ hold, ...field }) => (hold.is === "free" && isWithin(path, field.path) ? hold.needs : []));
    const stillScaled = checked.filter(({ path }) => isHeld(path) || needsAt(path).length > 0);
    // A value whose target this run removes waits for that, in a patch of its own, so that the others need not.
    const edits = planned.edits.flatMap((edit): Edit[] => {
      const freed = edit.changes.filter(({ path }) => needsAt(path).length > 0);
      const whole = { ...edit, amend: keepingScaled(stillScaled, found.properties) };
      if (freed.length === 0) return [whole];
      const part = (changes: readonly Change[]): Edit => {
        const { conditional, losingData } = planned.comparison;
        const mayLose = changes.some((change) => conditional.includes(change) || losingData.includes(change));
        return { ...whole, changes, loses: mayLose ? edit.loses : undefined };
      };
      const capacity = {
        ...part(freed),
        id: `${edit.id}:capacity`,
        summary: "set the capacity that was autoscaled",
        needs: freed.flatMap(({ path }) => needsAt(path)),
        amend: keepingScaled(held, found.properties),
      };
      const others = edit.changes.filter((change) => !freed.includes(change));
      return others.length > 0 ? [part(others), capacity] : [capacity];
    });
    return { ...planned, edits, notes: [...(planned.notes ?? []), ...notesOf(checked, planned)], withholds: isHeld };
  };
}

function autoscaledOverrides(properties: Properties): TypeOverrides {
  return {
    links: (region, state) => ({
      provides: [...new Set(scaledFieldsIn(properties, region, state).map(({ key }) => scalableKey(key)))],
    }),
    permissions: TARGET_READS,
    inspect: inspector(properties),
    edit: editor(properties),
  };
}

export function autoscaledTypes(): [typeName: string, overrides: TypeOverrides][] {
  const all = Object.entries(SCALABLE_PROPERTIES).flatMap(([dimension, properties]) =>
    properties.map((property) => ({ ...property, dimension })),
  );
  return [...new Set(all.map(({ typeName }) => typeName))].map((typeName) => [
    typeName,
    autoscaledOverrides(all.filter((property) => property.typeName === typeName)),
  ]);
}
