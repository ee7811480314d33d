// The faulty rig, with errors that quote secrets, and a copy of all that is stored.
import { quoting } from "../../secrets/marker.ts";
import { FaultyRig } from "../stack/faulty-rig.ts";
import { APP, type Values } from "./declared.ts";
import type { Echo, Slot } from "./scenario.ts";
import { isSecret, liveOf, slotIn } from "./world.ts";

const ERRORS = {
  refusal: { code: "ValidationException", status: 400 },
  "server fault": { code: "InternalServerError", status: 500 },
  read: { code: "ValidationException", status: 400 },
};

export class EchoingRig extends FaultyRig {
  /** All that the store or the user has been given since it was last searched, by where. */
  readonly shown: [where: string, text: string][] = [];
  /** What the manifests give each slot now. */
  wanted: Partial<Record<Slot, Values>> = {};
  echo: Echo | undefined;

  constructor() {
    super({ quirks: {}, unreturned: false });
    this.sandbox.addSchema(APP);
  }

  show(where: string, value: unknown) {
    this.shown.push([where, JSON.stringify(value) ?? ""]);
  }

  protected override persist<Result>(write: () => Promise<Result>) {
    return super.persist(async () => {
      const result = await write();
      this.show("the state", this.store.records());
      return result;
    });
  }

  protected override transmit(request) {
    const { echo } = this;
    const action = String(request.headers["x-amz-target"]).replace(/.*\./, "");
    const isDue =
      echo?.as === "read"
        ? /^(GetResource|DescribeTable)$/.test(action)
        : /^(Create|Update|Delete|Tag|Untag)/.test(action) && this.writes === echo?.at;
    if (echo && isDue) this.#strike(echo, action, new TextDecoder().decode(request.body));
    return super.transmit(request);
  }

  /** A read's error quotes only a resource that is as declared, since nothing has told evenkeel of any other value yet.
   * A link's declared value may be whatever the app has now. */
  #quotable(action: string, body: string): string[] {
    const [slot, { Identifier }] = [slotIn(body), JSON.parse(body)];
    const live = liveOf(this.sandbox, slot).find(({ id }) => slot === "orders" || id === Identifier)?.values;
    const readable = Object.values({ ...live, password: undefined });
    const declared = Object.values(this.wanted[slot] ?? {});
    const isAsDeclared = Object.entries(live ?? {}).every(([field, value]) => this.wanted[slot]?.[field] === value);
    // The read may be that of the app's former record, which has no manifest and so no Secret.
    const hasFormer = this.store.records().filter(({ address }) => /\/app(-renamed)?$/.test(address)).length > 1;
    if (/^(Get|Describe)/.test(action))
      return isAsDeclared && !hasFormer && slot !== "link" ? readable.filter(isSecret) : [];
    const sent = declared.filter((value) => body.includes(/\w+\+zq7/.exec(value ?? "")?.[0] ?? "\0"));
    return [...new Set([...sent, ...readable])].filter(isSecret);
  }

  #strike({ as }: Echo, action: string, body: string) {
    const values = this.#quotable(action, body);
    if (values.length === 0) return;
    const message = values.map(quoting).join(". ");
    const isLate = (as === "late" || as === "half-built") && /^(Create|Update|Delete)Resource/.test(action);
    // A repeated or refused call starts no request, and would leave the failure to another one.
    const isSpentOrOpen = ({ clientToken = "", status }) =>
      body.includes(`"${clientToken}"`) || /PENDING|PROGRESS/.test(status);
    if (isLate && this.sandbox.cloudRequests().some(isSpentOrOpen)) return;
    if (isLate) this.sandbox.failNextRequest({ errorCode: "InvalidRequest", message, halfBuilt: as === "half-built" });
    else this.sandbox.addFault({ match: {}, effect: { error: { ...(ERRORS[as] ?? ERRORS.refusal), message } } });
    this.note(`an error quoted a secret: ${isLate || as in ERRORS ? as : "refusal"}`);
    [this.echo, this.hasHadFault] = [undefined, true];
  }
}
