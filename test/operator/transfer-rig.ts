import type { TestContext } from "vitest";
import { moveToOperator, undoMoveToOperator } from "../../src/cli/transfer/to-operator.ts";
import { moveToState, undoMoveToState } from "../../src/cli/transfer/to-state.ts";
import { OWNER_TAG } from "../../src/model/kind.ts";
import type { Seal } from "../../src/model/transfer.ts";
import type { Kube } from "../../src/operator/kube/client.ts";
import { objectFinder } from "../../src/operator/objects/find-object.ts";
import { forgetInCluster, moveInCluster } from "../../src/operator/store/edit-records.ts";
import { RecordEditor } from "../../src/operator/store/record-editor.ts";
import { SecretClient } from "../../src/operator/store/secret-client.ts";
import { exportOf, parseExport } from "../../src/stores/transfer.ts";
import { MemoryStore } from "../../src/testing/memory-store.ts";
import { load, Rig } from "../support/rig.ts";
import { OperatorRig } from "./operator-rig.ts";

export class SealableStore extends MemoryStore {
  seal: Seal | undefined;
  async setSeal(seal: Seal | undefined) {
    this.seal = seal;
  }
}

/** A command line and a running operator, with one sandbox. The commands run in this process. */
export class TransferRig {
  readonly operator: OperatorRig;
  readonly cli: Rig & { store: SealableStore };
  /** The next command dies at this point. There is one before and one after each of its writes. */
  killAt = Number.POSITIVE_INFINITY;
  #mark = 0;

  constructor(test: Pick<TestContext, "onTestFinished">, operator = new OperatorRig()) {
    const { clock, sandbox } = operator;
    this.operator = operator;
    this.cli = Object.assign(new Rig(), { clock, sandbox, store: new SealableStore("laptop") });
    test.onTestFinished(() => this.operator.stop());
  }

  /** The writes to AWS since this was last called, but for those that only set an owner tag. */
  newWrites(): string[] {
    const calls = this.operator.sandbox.calls.slice(this.#mark);
    this.#mark += calls.length;
    const setsOwner = ({ action, input }) =>
      /^(TagResource|UpdateResource)$/.test(action) && JSON.stringify(input).includes(OWNER_TAG);
    return calls.filter((call) => call.write && !setsOwner(call)).map(({ action }) => action);
  }

  /** The stack in the owner tag of each KMS key. */
  keyOwners(): string[] {
    return this.operator.sandbox
      .cloudResources("AWS::KMS::Key")
      .map(({ properties }) => properties.Tags.find(({ Key }) => Key === OWNER_TAG).Value.split("/")[0]);
  }

  async apply(...objects) {
    this.operator.apply(...objects);
    await this.operator.wait();
  }

  async remove(...objects) {
    this.operator.remove(...objects);
    await this.operator.wait();
  }

  editor() {
    return this.#sides().operator.editor;
  }

  records() {
    return this.editor().list();
  }

  export(state = this.cli.store) {
    return asFile({ stackId: state.stackId, records: state.records() });
  }

  /** Returns how many records were written. */
  async import(file = this.export(), { namespace = undefined, state = this.cli.store } = {}) {
    return (await moveToOperator(this.#sides(state), file, namespace)).written;
  }

  async exportBack() {
    const { killAt } = this;
    const records = await this.records();
    this.killAt = killAt;
    return asFile({ stackId: "stack-a", records, operator: "the operator" });
  }

  async importBack(file, { manifests = undefined, namespace = undefined, state = this.cli.store } = {}) {
    return (await moveToState(this.#sides(state), file, { declared: manifests && load(manifests), namespace })).written;
  }

  async moveBack(options = {}) {
    return this.importBack(await this.exportBack(), options);
  }

  undo(state = this.cli.store) {
    const { awaited, left } = state.seal;
    return awaited ? undoMoveToState(this.#sides(state), awaited) : undoMoveToOperator(this.#sides(state), left);
  }

  async forget(address: string) {
    const { editor, findObject } = this.#sides().operator;
    const records = (await editor.list()).filter((record) => record.address === address);
    return forgetInCluster(editor, findObject, records);
  }

  async move(from: string, to: string) {
    const { editor, findObject } = this.#sides().operator;
    const all = await editor.list();
    const old = all.find(({ address }) => address === from);
    return old && moveInCluster(editor, findObject, all, old, to);
  }

  #sides(store = this.cli.store) {
    const [{ kube: server }, killAt] = [this.operator, this.killAt];
    this.killAt = Number.POSITIVE_INFINITY;
    let points = 0;
    const point = () => {
      if (points++ >= killAt) throw new Error("killed");
    };
    const mortal =
      (write) =>
      async (...args) => {
        point();
        const result = await write(...args);
        point();
        return result;
      };
    const send = async (method, path, { body }: { body?: unknown } = {}) =>
      structuredClone(server.handle(method, path, body));
    const kube = {
      clock: server.clock,
      send: (method, ...rest) => (method === "GET" ? send : mortal(send))(method, ...rest),
      find: async (path) => structuredClone(server.get(path)),
    } as Kube;
    const state = {
      stackId: store.stackId,
      seal: store.seal,
      list: () => store.list(),
      close: () => store.close(),
      ...Object.fromEntries(["put", "remove", "setSeal"].map((name) => [name, mortal(store[name].bind(store))])),
    };
    const editor = new RecordEditor(new SecretClient(kube, "evenkeel-system"), "stack-a");
    const operator = { name: "the operator", editor, findObject: objectFinder(kube), defaultNamespace: "shop" };
    return { state, stateName: `${store.stackId}.db`, operator };
  }
}

const asFile = (exported) => parseExport(JSON.stringify(exportOf(exported)), "move.json");

/** Runs `attempt` with a kill at each point in turn, until it has met none. It returns whether it met one. */
export async function atEachPoint(attempt: (point: number) => Promise<boolean>): Promise<number> {
  let point = 0;
  while (await attempt(point)) point++;
  return point;
}

export function wasKilled(work: Promise<unknown>): Promise<boolean> {
  return work.then(
    () => false,
    (error) => (error.message === "killed" ? true : Promise.reject(error)),
  );
}
