import type { Plant } from "../suite.ts";

/** The first five are the failures that evenkeel exists to end. */
export const PLANTS: Plant[] = [
  {
    fault: "a healthy table's throughput is sent again",
    breaks: "quiet",
    from: 1,
    edits: [
      [
        "kinds/dynamodb/planner/throughput.ts",
        "const change = comparison.change(throughputPath(member, indexName));",
        "const change = comparison.change(throughputPath(member, indexName)) ?? (!indexName && live[member] ? { path: throughputPath(member, indexName), from: 0, to: live[member] } : undefined);",
      ],
    ],
  },
  {
    fault: "a Table deletes a TableReplica's replica",
    breaks: "neighbourly",
    from: 16,
    edits: [
      [
        "kinds/dynamodb/table/plan-replicas.ts",
        "return removed.filter((region) => !replicaOwner(live, region, request.neighbours));",
        "return Object.keys(live.members ?? {}).filter((region) => !inRegion(request.spec.replicas, region));",
      ],
      [
        "kinds/dynamodb/table/observe.ts",
        "...ownedRegions,",
        "...ownedRegions, ...table.replicas.map((one) => one.region).filter((one) => one === 'us-east-1'),",
      ],
    ],
  },
  {
    fault: "what was made is forgotten when the next read fails",
    breaks: "accountable",
    from: 6,
    edits: [
      [
        "engine/reconcile/decide.ts",
        "withFailure(input, input.record, OBSERVE,",
        'withFailure(input, input.record.external?.lifecycle.phase === "createAccepted" ? { ...input.record, external: undefined } : input.record, OBSERVE,',
      ],
    ],
  },
  {
    fault: "a failure is retried at once",
    breaks: "polite",
    from: 12,
    edits: [["engine/pacing/backoff.ts", "Math.ceil(named ?? now + delay)", "now + 10"]],
  },
  {
    fault: "a change that is skipped counts as Synced",
    breaks: "honest",
    from: 72,
    edits: [
      [
        "engine/reconcile/status.ts",
        'if (drift.length === 0) return { status: "True"',
        'if (drift) return { status: "True"',
      ],
    ],
  },
  {
    fault: "a new run shortens retry-after",
    breaks: "polite",
    from: 219,
    edits: [["engine/lifecycle/declare.ts", "failure.binding || failure.byUser ||", "failure.binding ||"]],
  },
  {
    fault: "an index is dropped without consent",
    breaks: "consent",
    from: 19,
    edits: [
      [
        "engine/diff/consent.ts",
        "if (step.loses === undefined ||",
        'if (step.loses === undefined || step.id.startsWith("index") ||',
      ],
    ],
  },
  {
    fault: "protect is ignored",
    breaks: "consent",
    from: 16,
    edits: [
      [
        "engine/lifecycle/declare.ts",
        "settings = { manifest, providerConfig, policies, retryPolicy",
        "settings = { manifest, providerConfig, policies: { ...policies, protect: false }, retryPolicy",
      ],
    ],
  },
  {
    fault: "expiry is switched on without consent",
    breaks: "consent",
    from: 35,
    edits: [
      [
        "engine/diff/consent.ts",
        "if (step.loses === undefined ||",
        'if (step.loses === undefined || step.call === "UpdateTimeToLive" ||',
      ],
    ],
  },
  {
    fault: "what a policy keeps is replaced",
    breaks: "consent",
    from: 25,
    edits: [
      [
        "engine/diff/creation.ts",
        "record.policies.update ? whyKept(context) :",
        'record.policies.update ? (job.kind.name.startsWith("cloudcontrol") ? undefined : whyKept(context)) :',
      ],
    ],
  },
  {
    fault: "other people's tags are removed",
    breaks: "neighbourly",
    from: 24,
    edits: [
      [
        "kinds/shared/comparison.ts",
        "return this.#owned.has(path) ||",
        "return this.#owned.has(path) || /^tags\\.\\w+$/.test(path) ||",
      ],
    ],
  },
  {
    fault: "a table fights its autoscaler",
    breaks: "neighbourly",
    from: 19,
    edits: [
      [
        "kinds/dynamodb/planner/throughput.ts",
        'if (hold.is === "held") skipped.push(leftAlone(hold.note, [change.path]));',
        'if (hold.is === "held") changes.push(change);',
      ],
    ],
  },
  {
    fault: "a matching name is taken for ownership",
    breaks: "neighbourly",
    from: 2,
    edits: [["engine/diff/existing.ts", "const allowed = context.authorization.adopt ||", "const allowed = true ||"]],
  },
  {
    fault: "a create is sent before its intent is stored",
    breaks: "accountable",
    from: 4,
    edits: [["engine/reconcile/execute.ts", "  await state.save({ ...record, external: sending });\n  if", "  if"]],
  },
  {
    fault: "an empty page ends a list",
    breaks: "converges",
    from: 1,
    edits: [
      [
        "aws/paging.ts",
        "token = page?.NextToken;",
        "token = page && itemsOf(page)?.length ? page.NextToken : undefined;",
      ],
    ],
  },
  {
    fault: "a renamed queue is not known by its name",
    breaks: "neighbourly",
    from: 41,
    edits: [
      ["kinds/cloudcontrol/identity.ts", "    uniqueName,\n", ""],
      ["kinds/cloudcontrol/identity.ts", "mayConflict: true,", ""],
    ],
  },
  {
    fault: "a property that reads leave out causes a replacement",
    breaks: "converges",
    from: 1,
    edits: [
      ["kinds/cloudcontrol/observe.ts", "...baselineAfterRead(client, privateState, input),", ""],
      ["engine/lifecycle/perpetual-diff.ts", "external.lifecycle.createdFrom === specDigest", "false"],
    ],
  },
  {
    fault: "a service fights its autoscaler",
    breaks: "neighbourly",
    from: 120,
    edits: [["kinds/cloudcontrol/types/registry.ts", "  ...autoscaledTypes(),\n", ""]],
  },
  {
    fault: "an empty reply is taken for absence",
    breaks: "accountable",
    from: 49,
    edits: [["aws/transport.ts", "checkReply(request, response);", ""]],
  },
  {
    fault: "a stalled reply has no deadline",
    breaks: "converges",
    from: 6,
    edits: [
      [
        "aws/transport.ts",
        "return withDeadline(this.deadline, ",
        "return ((work) => work(new AbortController().signal))(",
      ],
    ],
  },
];
