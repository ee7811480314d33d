import type { Aws } from "../../../aws/aws.ts";
import type { Kind } from "../../../model/kind.ts";
import { planMarkRemoval } from "../../shared/tags.ts";
import { UNIT } from "../dialects.ts";
import { Reader } from "../service.ts";
import { common, taggerOf, type Write } from "../steps.ts";
import { type LiveUnit, observeUnit } from "./observe.ts";
import { planUnit, planUnitDeletion } from "./plan.ts";
import type { UnitSpec } from "./spec.ts";

export function unitKind(aws: Aws): Kind<UnitSpec, LiveUnit, Write> {
  return {
    ...common(aws),
    name: UNIT,
    isTaggable: () => true,
    identify: () => undefined,
    chosenId: ({ id }) => id,
    describe: ({ place }) => `the unit ${place.name}`,
    observe: (request) => observeUnit(new Reader(aws, request.spec, request.caller), request),
    plan: planUnit,
    planDeletion: planUnitDeletion,
    planRelease: ({ live: { unit } }) => planMarkRemoval(unit?.tags, taggerOf(unit?.id ?? "")),
  };
}
