import type { Address } from "../model/address.ts";
import { cached } from "../model/collections.ts";
import type { Observation } from "../model/kind.ts";
import type { Location } from "../model/location.ts";
import type { Outcome } from "../model/outcome.ts";
import type { Resource } from "../model/resource.ts";
import type { Store } from "../model/store.ts";
import { Approvals, type GivenApprovals, type UnusedApproval } from "./diff/approvals.ts";
import { UsedConsent } from "./diff/consent.ts";
import { Engine } from "./engine.ts";
import type { RunEvent } from "./events.ts";
import { makeDue, resetBackoff } from "./lifecycle/declare.ts";
import { Patience } from "./pacing/patience.ts";
import { runPass } from "./reconcile/pass.ts";
import { PlanGuard } from "./review/guard.ts";
import type { ReviewedPlan } from "./review/reviewed-plan.ts";
import type { RunPolicy } from "./run.ts";
import type { Runtime } from "./runtime.ts";
import { StateCache } from "./state-cache.ts";

export interface ApplyRequest {
  readonly resources: readonly Resource[];
  /** Records with no manifest whose resources are to go. */
  readonly remove?: ReadonlySet<Address>;
  readonly adopt?: ReadonlySet<Address>;
  /** Those of them that were named one by one, and so are worth a search by name. A pattern also matches new resources. */
  readonly mustAdopt?: ReadonlySet<Address>;
  /** Consent to any loss of data. */
  readonly allowDestroy?: ReadonlySet<Address>;
  /** Consent to one exact loss each. */
  readonly approvals?: GivenApprovals;
  /** What the user was shown, at the prompt or in a saved plan. The run makes no other change. */
  readonly reviewed?: ReviewedPlan;
  /** Lifts stored waits and stops. */
  readonly retryNow?: boolean;
  /** What a plan has just seen of resources that need no write, which spares reading them again. */
  readonly observed?: ReadonlyMap<Address, Observation>;
  /** Called once, before anything is read. */
  onStart?(jobs: { readonly locations: readonly Location[] }): void;
  onEvent?(event: RunEvent): void;
}

export interface ApplyResult {
  /** The last outcome of each job, in the order given. Undefined if the run was stopped before it had one. */
  readonly outcomes: ReadonlyMap<Address, Outcome | undefined>;
  readonly leftAlone: readonly Address[];
  readonly unusedApprovals: readonly UnusedApproval[];
}

/** What one apply keeps beside its engine. */
interface Tracking {
  readonly written: Set<Address>;
  readonly approvals: Approvals;
  readonly guard?: PlanGuard;
}

function applyPolicy({ clock }: Runtime, request: ApplyRequest, { written, approvals, guard }: Tracking): RunPolicy {
  const { adopt, allowDestroy, observed, retryNow } = request;
  const patience = new Patience(clock);
  const announced = new Set<Address>();
  const used = new Map<Address, UsedConsent>();
  return {
    mode: "apply",
    strictStart: true,
    reconcile: (pass, record) => runPass(pass, record, guard),
    checkMove: guard?.checkMove.bind(guard),
    authorizationOf: (job) => {
      const { address, resource, successor = address } = job;
      return {
        adopt: adopt?.has(address) ?? false,
        mustAdopt: request.mustAdopt?.has(address),
        consent: approvals.consentOf(job, {
          blanket: [address, successor].some((one) => allowDestroy?.has(one)),
          used: allowDestroy?.has(address) ? cached(used, address, () => new UsedConsent()) : undefined,
        }),
        observed: announced.has(address) || resource?.inputs.length ? undefined : observed?.get(address),
      };
    },
    onFirstReconcile: (record) => (retryNow ? resetBackoff(record) : makeDue(record, clock.now())),
    retryAt: (outcome) => patience.retryAt(outcome),
    onEvent: (event) => {
      if (event.type === "wrote" && event.write.error === undefined) written.add(event.address);
      patience.note(event);
      if (event.type === "planned" && announced.has(event.address)) return;
      if (event.type === "planned") announced.add(event.address);
      request.onEvent?.(event);
    },
  };
}

/** Gives a new engine the whole of a request, as one batch. It throws if any of that cannot be started. */
export async function submit(runtime: Runtime, store: Store, policy: RunPolicy, given: ApplyRequest): Promise<Engine> {
  const engine = new Engine(runtime, await StateCache.open(store, runtime.kinds), policy);
  for (const address of given.remove ?? []) engine.remove(address);
  for (const resource of given.resources) engine.upsert(resource);
  await engine.admitted();
  return engine;
}

/** Works on every resource until each has settled, or has a reason not to that is not worth waiting out. */
export async function apply(runtime: Runtime, store: Store, request: ApplyRequest): Promise<ApplyResult> {
  const written = new Set<Address>();
  const approvals = new Approvals(request.approvals);
  const guard = request.reviewed && new PlanGuard(request.reviewed, await store.metadata?.());
  const engine = await submit(runtime, store, applyPolicy(runtime, request, { written, approvals, guard }), request);
  const leftAlone = engine.graph.leftAlone();
  request.onStart?.({ locations: engine.locations() });
  await engine.drain();

  // A resource may have settled before its parts were written to. One more read makes its status say what they did.
  const { declared } = engine.graph;
  const parentsOf = (address: Address): Address[] => {
    const vertex = declared.get(address);
    return vertex ? declared.parentsOf(vertex).map((parent) => parent.address) : [];
  };
  const parents = new Set([...written].flatMap(parentsOf));
  for (const address of engine.addresses())
    if (parents.has(address) && parentsOf(address).length === 0 && engine.outcomeOf(address)?.type === "settled")
      engine.recheck(address);
  await engine.drain();
  await engine.stop();
  // A run that was stopped before it began has no outcomes, but still has its resources.
  const addresses = [...request.resources.map(({ address }) => address), ...engine.addresses()];
  const outcomes = new Map(addresses.map((address) => [address, engine.outcomeOf(address)]));
  if (runtime.signal.aborted) return { outcomes, leftAlone, unusedApprovals: [] };
  for (const [address, outcome] of guard?.outcomesOfMissing(new Set(addresses), leftAlone) ?? [])
    outcomes.set(address, outcome);
  return { outcomes, leftAlone, unusedApprovals: approvals.unused(addresses, leftAlone) };
}
