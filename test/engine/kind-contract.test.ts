import { describe, expect, it } from "vitest";
import { apply } from "../../src/engine/apply.ts";
import { RateLimiters } from "../../src/engine/pacing/rate-limiters.ts";
import { MINUTE, VirtualClock } from "../../src/model/clock.ts";
import { Failure } from "../../src/model/failure.ts";
import type { Kind } from "../../src/model/kind.ts";
import { KindRegistry } from "../../src/model/kind-registry.ts";
import type { Resource } from "../../src/model/resource.ts";
import { StoreError } from "../../src/model/store.ts";
import { MemoryStore } from "../../src/testing/memory-store.ts";

/** A service unlike DynamoDB: creation takes a minute, the server chooses the id, and nothing can be tagged. */
function ticketOffice() {
  const clock = new VirtualClock(0);
  const requests = new Map<string, { id: string; readyAt: number }>();
  const step = {
    id: "create",
    effect: "create",
    call: "Issue",
    summary: "issue a ticket",
    request: null,
    changes: [],
    showsWithin: MINUTE,
  } as const;
  const kind: Kind = {
    name: "office.Ticket",
    isTaggable: () => false,
    locate: async () => ({ endpoint: "local" }),
    identify: () => ({}),
    observe: async ({ externalName, privateState }) => {
      if (externalName)
        return {
          state: "present",
          live: {},
          stateUpdate: { externalName },
          readiness: "Available",
          ownerTag: null,
          atProvider: {},
        };
      const request = requests.get(String(privateState));
      if (!request) return { state: "absent" };
      return {
        state: "pending",
        waitingFor: "the request",
        stateUpdate: clock.now() < request.readyAt ? {} : { externalName: request.id },
      };
    },
    plan: ({ live }) => ({ steps: live ? [] : [step] }),
    planDeletion: () => ({ steps: [] }),
    apiOf: () => ({ service: "office", action: "Issue" }),
    send: async (_step, { intentId }) => {
      if (!requests.has(intentId))
        requests.set(intentId, { id: `ticket-${requests.size}`, readyAt: clock.now() + MINUTE });
      return { privateState: intentId };
    },
  };
  const resourceNamed = (name: string): Resource => ({
    address: `office.Ticket/${name}`,
    kind: kind.name,
    manifest: { apiVersion: "office/v1", kind: "Ticket", metadata: { name }, spec: {} },
    source: () => "test",
    spec: { name },
    initial: { name },
    unresolved: [],
    inputs: [],
    links: { provides: [] },
    dependsOn: [],
    providerConfig: "default",
    policies: { create: true, update: true, delete: true, observeOnly: false, paused: false, protect: false },
    retryPolicy: {},
    adopt: false,
  });
  let draws = 0;
  const run = (store: MemoryStore, overrides: Partial<Kind> = {}, names = ["one"]) => {
    const random = { id: () => `intent-${draws++}`, fraction: () => 0 };
    const runtime = {
      kinds: new KindRegistry(async () => ({ ...kind, ...overrides })),
      clock,
      random,
      parallel: 1,
      rateLimiters: new RateLimiters(clock),
      useOwnerTag: true,
      stackIsNamed: false,
      signal: new AbortController().signal,
    };
    const remove = new Set(names.length === 0 ? store.records().map(({ address }) => address) : []);
    return apply(runtime, store, { resources: names.map(resourceNamed), remove });
  };
  return { kind, requests, run };
}

describe("a kind whose creates are asynchronous, with ids that the server chooses", () => {
  it.each([0, 1, 2, 3, 4, 5])("makes one resource and learns its id when store write %i fails", async (failing) => {
    const { requests, run } = ticketOffice();
    const store = new MemoryStore("stack");
    const put = store.put.bind(store);
    store.put = (record, expected) =>
      store.writes === failing ? Promise.reject(new StoreError("killed")) : put(record, expected);
    await run(store);
    store.put = put;
    const { outcomes } = await run(store);
    expect([[...outcomes.values()], requests.size]).toEqual([[{ type: "settled" }], 1]);
    expect(store.records()[0]?.external?.externalName).toBe("ticket-0");
  });
});

describe("a kind that throws in the middle of a long write", () => {
  it("keeps what it had checkpointed, and stops no other resource", async () => {
    const { kind, run } = ticketOffice();
    const store = new MemoryStore("stack");
    const send: Kind["send"] = async (step, context) => {
      if (JSON.stringify(context.spec).includes("healthy")) return kind.send(step, context);
      await context.checkpoint({ privateState: "half of the work" });
      throw new TypeError("a bug");
    };
    const { outcomes } = await run(store, { send }, ["broken", "healthy"]);
    expect([...outcomes.values()].map((outcome) => outcome?.type)).toEqual(["retry", "settled"]);
    expect(store.records()[0]?.external?.privateState).toBe("half of the work");
  });
});

describe("a kind whose planning is asynchronous", () => {
  it("has its plan carried out", async () => {
    const { kind, requests, run } = ticketOffice();
    const { outcomes } = await run(new MemoryStore("stack"), { plan: async (request) => kind.plan(request) });
    expect([[...outcomes.values()], requests.size]).toEqual([[{ type: "settled" }], 1]);
  });
});

describe("a create whose reply is lost", () => {
  async function loseReply(overrides: Partial<Kind>) {
    const { kind, run } = ticketOffice();
    const store = new MemoryStore("stack");
    let creates = 0;
    const send: Kind["send"] = async (step, context) => {
      if (++creates > 1) return kind.send(step, context);
      throw new Failure({ class: "transient", message: "connection reset", outcomeUnknown: true });
    };
    const typeOf = async (names: string[]) =>
      [...(await run(store, { send, ...overrides }, names)).outcomes.values()].map((outcome) => outcome?.type);
    return { outcomes: await typeOf(["one"]), creates: () => creates, prune: () => typeOf([]), store };
  }

  it("is sent again if that is safe", async () => {
    const { outcomes, creates } = await loseReply({});
    expect([outcomes, creates()]).toEqual([["settled"], 2]);
  });

  it("is not sent again if that is unsafe, and its record survives a prune", async () => {
    const { outcomes, creates, prune, store } = await loseReply({ isCreateRepeatable: () => false });
    expect([outcomes, await prune(), creates(), store.records().length]).toEqual([["blocked"], ["blocked"], 1, 1]);
  });

  it("is sent again even so once the kind is certain that it made nothing", async () => {
    const { kind } = ticketOffice();
    const observe: Kind["observe"] = async (request) =>
      request.privateState
        ? kind.observe({ ...request, externalName: "ticket-0" })
        : { state: "absent", certain: true };
    const { outcomes, creates } = await loseReply({ isCreateRepeatable: () => false, observe });
    expect([outcomes, creates()]).toEqual([["settled"], 2]);
  });
});
