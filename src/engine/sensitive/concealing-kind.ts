// The one place where sensitive values meet a kind. The kind is given the real values, and all that it returns or throws
// is concealed before the engine sees it. So no record, plan, event or status can hold one, whatever the kind.
import { type Json, sameJson } from "../../model/json.ts";
import type { Kind, StateUpdate } from "../../model/kind.ts";
import { missingSecrets } from "../../model/resource.ts";
import type { Route } from "../../model/sensitive.ts";
import type { Change } from "../../model/step.ts";
import { parseValuePath } from "../../model/values.ts";
import { Concealer } from "./concealer.ts";
import { Reports, type Subject } from "./reports.ts";
import { sensitivityOf } from "./sensitivity.ts";

const routeOf = (path: string): Route =>
  (parseValuePath(path) ?? []).map((key) => (typeof key === "number" ? [] : key));

/** The kind as one pass over one resource is to call it. Without sensitive values, that is the kind itself. */
export function concealingKind(kind: Kind, subject: Subject): Kind {
  const { record, resource, location } = subject;
  const declared = resource?.spec ?? record?.external?.spec;
  const marked = declared === undefined ? [] : (kind.sensitiveOutputs?.(declared) ?? []).map(routeOf);
  const sensitivity = sensitivityOf(record, resource);
  if (kind.readsSecrets || (!sensitivity && marked.length === 0)) return kind;

  const known = [location?.account, location?.region, record?.external?.externalName];
  const digests = new Concealer(sensitivity ?? { salt: "", fields: [] }, resource?.sensitive, declared, known);
  const reports = new Reports(digests, subject);
  const revealed = resource?.sensitive?.reveal();
  /** A stored spec that the manifest has moved on from is used only to find or delete its resource, so it needs no value. */
  const real = (spec: unknown): unknown => {
    if (revealed && sameJson(spec, resource?.spec)) return revealed.spec;
    return revealed && sameJson(spec, resource?.initial) ? revealed.initial : spec;
  };
  const opened = <Request extends { readonly spec: unknown; readonly privateState?: Json }>(
    given: Request,
  ): Request => ({
    ...given,
    spec: real(given.spec),
    privateState: given.privateState === undefined ? undefined : digests.restored(given.privateState),
    digests,
  });
  const { planRelease } = kind;
  return {
    ...kind,
    observe: (request) => reports.guard(async () => reports.observation(await kind.observe(opened(request)), marked)),
    plan: (request) =>
      reports.guard(async () => {
        const initial = revealed ? revealed.initial : request.initial;
        const survivedCreation = (change: Change): boolean => request.survivedCreation(reports.change(change));
        const plan = reports.plan(await kind.plan({ ...opened(request), initial, survivedCreation }));
        const lacks = missingSecrets(resource).map((key) => `${key} is missing, so a change to it would not show here`);
        return { ...plan, notes: [...lacks, ...(plan.notes ?? [])] };
      }),
    planDeletion: (request) => reports.plan(kind.planDeletion(request)),
    planRelease: planRelease && ((request) => reports.plan(planRelease(request))),
    send: (step, context) =>
      reports.guard(async () => {
        const checkpoint = (update: StateUpdate): Promise<void> => context.checkpoint(reports.stateUpdate(update));
        const progress = (text: string): void => context.progress(digests.text(text));
        return reports.stateUpdate(await kind.send(step, { ...opened(context), checkpoint, progress }));
      }),
  };
}
