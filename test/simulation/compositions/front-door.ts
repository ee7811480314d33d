// The stack layer on the faulty rig: what `apply --compose`, `destroy` and `move` do, on a virtual clock.
import type { Answer, FunctionRequest } from "../../../src/compose/pipeline/messages.ts";
import { forget, move } from "../../../src/engine/edit-records.ts";
import { type Move, moveOfResource, movesOfClaim } from "../../../src/stack/compose/claim-records.ts";
import { inRounds } from "../../../src/stack/compose/rounds.ts";
import { destructionOf } from "../../../src/stack/destruction.ts";
import { readInput } from "../../../src/stack/input/read.ts";
import { applyAndReport, type Report, type Request } from "../../../src/stack/results.ts";
import { applyRequestOf } from "../../../src/stack/saved-plan/runs.ts";
import type { Session } from "../../../src/stack/session.ts";
import type { Settings } from "../../../src/stack/settings.ts";
import type { RunOptions } from "../../support/rig.ts";
import { FaultyRig } from "../stack/faulty-rig.ts";
import { FUNCTION } from "./manifests.ts";
import { TYPES } from "./world.ts";

const SILENT = { diagnostic: () => undefined, skipped: () => undefined };

export interface Command extends RunOptions {
  consent: boolean;
  runFunction(request: FunctionRequest): Answer;
}

export class FrontDoor extends FaultyRig {
  constructor() {
    super({});
    for (const schema of TYPES) this.sandbox.addSchema(schema);
  }

  async applyClaims(manifests: object[], command: Command): Promise<Report> {
    const session = this.#session(manifests, command);
    const input = await readInput(session.options, "refuse", SILENT, command.stop?.signal);
    return this.#execute(session, await applyRequestOf(session, input, undefined), command);
  }

  async destroyAll(command: Command): Promise<Report> {
    const session = this.#session([], command);
    return this.#execute(session, await destructionOf([], [], session), command);
  }

  moveClaim(address: string, name: string) {
    return this.#move(movesOfClaim(address, name, this.store.records()));
  }

  /** Moves each record whose address changes. */
  moveResources(rename: (address: string) => string) {
    const renamed = this.store.records().filter(({ address }) => rename(address) !== address);
    return this.#move(renamed.map((record) => moveOfResource(record, rename(record.address))));
  }

  loseState() {
    const addresses = this.store.records().map(({ address }) => address);
    return forget(this.store, addresses);
  }

  async #move(moves: Move[]) {
    for (const { from, to, annotations } of moves) await move(this.store, from, to, annotations);
  }

  #execute(session: Session, request: Request, { onEvent }: Command) {
    return inRounds(request, session.runtime.signal, (round) => {
      this.note("rounds of work");
      return applyAndReport(session, { ...round, onEvent });
    });
  }

  #session(manifests: object[], command: Command): Session {
    const { runtime, store } = this.process({ ...command, stackIsNamed: true });
    const options: Settings = {
      described: manifests.map((value) => ({ value, file: "stack.yaml" })),
      compose: true,
      prune: command.prune,
      allowDestroy: command.consent ? ["*"] : [],
      function: new Map([[FUNCTION, "127.0.0.1:9443"]]),
      connectToFunction: () => ({ run: async (request) => command.runFunction(request), close: () => undefined }),
      readState: async () => ({ ...store, exists: true }),
    };
    return { options, runtime, store, stop: command.stop, supply: () => undefined } as Session;
  }
}
