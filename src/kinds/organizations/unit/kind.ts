import type { Accounts } from "../../../aws/accounts.ts";
import type { Kind } from "../../../model/kind.ts";
import { notingIgnored } from "../../shared/ignored-fields.ts";
import { planOwnerTagRemoval } from "../../shared/tags.ts";
import { UNIT } from "../dialects.ts";
import { Reader } from "../service.ts";
import { common, taggerOf, type Write } from "../steps.ts";
import { type LiveUnit, observeUnit } from "./observe.ts";
import { planUnit, planUnitDeletion } from "./plan.ts";
import type { UnitSpec } from "./spec.ts";

export function unitKind(accounts: Accounts): Kind<UnitSpec, LiveUnit, Write> {
  return {
    ...common(accounts),
    name: UNIT,
    isTaggable: () => true,
    identify: ({ id, place }) => ({ id, description: `the unit ${place.name}` }),
    observe: (request) =>
      observeUnit(new Reader(accounts.of(request.providerConfig), request.spec, request.caller), request),
    plan: notingIgnored(planUnit),
    planDeletion: planUnitDeletion,
    planRelease: ({ live: { unit } }) => planOwnerTagRemoval(unit?.tags, taggerOf(unit?.id ?? "")),
  };
}
