import { join } from "node:path";
import { type ApplyRequest, apply } from "../../../src/engine/apply.ts";
import type { KeyRef } from "../../../src/manifests/config-sources.ts";
import type { Store } from "../../../src/model/store.ts";
import type { CustomKind } from "../../../src/program/custom-kind.ts";
import { loadAll, Rig } from "../../../src/testing/rig.ts";
import type { Manifest, World } from "./fixture.ts";

export interface Stack {
  readonly store: Store;
  readonly kinds: readonly CustomKind[];
  readonly folder: string;
  readonly environment: NodeJS.ProcessEnv;
}

/** Today's engine on a real store. Its virtual clock starts at the moment when the release was killed. */
export class UpgradeRig extends Rig {
  constructor({ now, sandbox }: World) {
    // A refusal for the rate of calls would be a write more in the log.
    super({ world: sandbox, rateLimits: false });
    this.clock.advance(now - this.clock.now());
  }

  /** Applies the manifests, or the changes to that request. Returns the outcomes that are not `settled`, by name. */
  async run(
    { store, kinds, folder, environment }: Stack,
    manifests: readonly Manifest[],
    changes: Partial<ApplyRequest> = {},
  ): Promise<Record<string, unknown>> {
    const { resources, configSources } = loadAll(manifests, kinds);
    this.configSources = configSources;
    const workspaces = {
      folder: () => join(folder, "workspaces"),
      concurrency: 4,
      environment,
      sandboxed: false,
      secret: (ref: KeyRef) => configSources.text("Secret", ref),
      keep: () => Promise.reject(new Error("No Workspace here is orphaned.")),
    };
    // The access key is the release's, since other credentials would lift the stored delays.
    const { runtime } = this.process({ kinds, workspaces, account: "test" });
    const held: Store = {
      stackId: store.stackId,
      list: () => this.clock.hold(store.list()),
      put: (record, expected) => this.clock.hold(store.put(record, expected)),
      remove: (address, expected) => this.clock.hold(store.remove(address, expected)),
      close: () => store.close(),
    };
    const { outcomes } = await apply(runtime, held, { resources, ...changes });
    const unsettled = [...outcomes].filter(([, outcome]) => outcome?.type !== "settled");
    return Object.fromEntries(unsettled.map(([address, outcome]) => [address.split("/").at(-1), outcome]));
  }
}
