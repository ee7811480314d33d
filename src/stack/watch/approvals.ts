import { Approvals, describeUnusedApproval, type GivenApprovals } from "../../engine/diff/approvals.ts";
import type { Engine } from "../../engine/engine.ts";
import type { RunEvent } from "../../engine/events.ts";
import { type WatchOptions, watchRemedy } from "../../engine/watch.ts";
import { sameJson } from "../../model/json.ts";
import { PROJECT_FILE_NAME } from "../project/schema.ts";
import type { Settings } from "../settings.ts";

/** The approvals of a watch. They change with the project file, and each that has no effect is reported once. */
export class WatchApprovals {
  readonly #approvals = new Approvals();
  readonly #settings: Settings;
  readonly #reported = new Set<string>();
  #given: GivenApprovals = new Map();
  #hasNews = false;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  watchOptions(): Pick<WatchOptions, "approvals" | "consentOf"> {
    const inFile = (address: string, digest: string): string | undefined =>
      this.#settings.project && `Add this under approvals in ${PROJECT_FILE_NAME}: ${address}: "${digest}"`;
    return {
      approvals: this.#approvals,
      consentOf: (job) => ({ remedy: (digest) => watchRemedy(job, digest, inFile(job.address, digest)) }),
    };
  }

  /** Whatever is blocked is read again, since it may have been waiting for one of these. */
  update(engine: Engine, given: GivenApprovals = new Map()): void {
    this.#hasNews = true;
    if (sameJson([...given], [...this.#given])) return;
    this.#given = given;
    this.#approvals.replace(given);
    for (const address of engine.addresses())
      if (["blocked", "retry"].includes(engine.outcomeOf(address)?.type ?? "")) engine.recheck(address);
  }

  noteEvent({ type }: RunEvent): void {
    this.#hasNews ||= type === "planned";
  }

  /** The warnings that have not been given yet. */
  warnings(engine: Engine): string[] {
    if (!this.#hasNews || this.#given.size === 0) return [];
    this.#hasNews = false;
    const leftAlone = engine.graph.leftAlone();
    // Under --prune, what is left alone only waits for its grace period to end.
    const unused = this.#approvals.unused(
      [...engine.addresses(), ...(this.#settings.prune ? leftAlone : [])],
      leftAlone,
    );
    const fresh = unused.map(describeUnusedApproval).filter((message) => !this.#reported.has(message));
    for (const message of fresh) this.#reported.add(message);
    return fresh;
  }
}
