// One run's way to the world, with that run's faults.
import { MINUTE } from "../../../src/model/clock.ts";
import { type Bed, type EvenkeelProcess, never } from "../evenkeel-process.ts";
import { REGION } from "./declared.ts";
import { type Fault, NETWORK_FAULTS } from "./scenario.ts";
import { CALLER_IDENTITY, describeTags, getResources } from "./searches.ts";
import { AwsError, type World } from "./world.ts";

const WRITE_TIME = 200;
const REFUSALS = { throttle: "ThrottlingException", fail: "InternalFailure", deny: "AccessDeniedException" };

const replyOf = (body: string | object, statusCode = 200) => ({
  response: {
    statusCode,
    headers: { "x-amzn-requestid": "1" },
    body: Buffer.from(typeof body === "string" ? body : JSON.stringify(body)),
  },
});
const errorOf = (code: string) => replyOf({ __type: code, message: "no" }, code === REFUSALS.fail ? 500 : 400);

export class Network {
  /** The types of fault that have struck. */
  readonly struck = new Set<string>();
  onCall: (call) => void = () => undefined;
  onFailedWrite: (call, fault: string | undefined) => void = () => undefined;
  readonly #bed: Bed;
  readonly #world: World;
  readonly #process: EvenkeelProcess;
  readonly #faults: Fault[];
  readonly #sent = { read: 0, write: 0 };

  constructor(bed: Bed, world: World, process: EvenkeelProcess, faults: readonly Fault[]) {
    this.#bed = bed;
    this.#world = world;
    this.#process = process;
    this.#faults = faults.map((fault) => ({ ...fault }));
  }

  /** The fault of one of these types that is due at the next call of this sort. */
  strike(sort: "read" | "write", types: readonly string[]) {
    const fault = this.#faults.find(
      ({ type, on, from, times }) => on === sort && times > 0 && from <= this.#sent[sort] && types.includes(type),
    );
    if (!fault) return undefined;
    fault.times--;
    this.struck.add(fault.type);
    this.#bed.count(`${fault.type} at a ${sort}`);
    this.#bed.tell(`  ${fault.type}`);
    return fault.type;
  }

  handle(request) {
    return this.#process.unlessOver(() => this.#exchange(request));
  }

  async #exchange({ headers, body }) {
    const [text, [slot, target] = []] = [Buffer.from(body).toString(), headers["x-amz-target"]?.split(".")];
    const input = target ? JSON.parse(text) : Object.fromEntries(new URLSearchParams(text));
    const action = target ?? input.Action;
    if (action === "GetCallerIdentity") return replyOf(CALLER_IDENTITY);
    const write = !/^(Get|Describe)/.test(action);
    const call = { at: this.#bed.clock.now(), accessKeyId: "evenkeel", region: REGION, slot, action, input, write };
    this.onCall(call);
    const sort = write ? "write" : "read";
    const fault = this.strike(sort, NETWORK_FAULTS);
    const stale = write || fault ? undefined : this.#world.stale();
    const resources = stale && this.strike(sort, ["stale"]) ? stale : this.#world.resources;
    this.#sent[sort]++;
    this.#bed.calls.push(call);

    if (fault === "interrupt") this.#process.stop.abort();
    const isLost = fault === "drop" || fault === "kill-before" || (fault ?? "") in REFUSALS;
    const reply = isLost ? this.#refuse(call, REFUSALS[fault] ?? "NeverArrived") : this.#answer(call, resources);
    if (fault?.startsWith("kill")) this.#process.kill();
    if (fault === "stall") await this.#bed.clock.sleep(MINUTE).then(never);
    if (write) await this.#process.clock.sleep(WRITE_TIME);
    if (write && (call.error || /fail-after|lose-reply/.test(fault ?? ""))) this.onFailedWrite(call, fault);
    if (fault === "drop" || fault === "lose-reply")
      throw Object.assign(new Error("socket hang up"), { code: "ECONNRESET" });
    if (fault === "empty-reply") return { response: { statusCode: 502, headers: {}, body: Buffer.alloc(0) } };
    return fault === "fail-after" ? errorOf(REFUSALS.fail) : reply;
  }

  #refuse(call, code: string) {
    call.error = { code, message: "" };
    return errorOf(code);
  }

  #answer(call, resources) {
    const { slot, action, input, write } = call;
    if (action === "DescribeTags") return replyOf(describeTags(input, resources));
    if (action === "GetResources") return replyOf(getResources(input, resources));
    try {
      return replyOf(
        write ? this.#world.write("evenkeel", slot, action, input) : this.#world.read(slot, input, resources),
      );
    } catch (error) {
      if (!(error instanceof AwsError)) throw error;
      return this.#refuse(call, error.message);
    }
  }
}
