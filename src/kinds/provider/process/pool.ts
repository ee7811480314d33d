import type { Aws } from "../../../aws/aws.ts";
import { partitionKeyOf } from "../../../aws/region.ts";
import { MINUTE } from "../../../model/clock.ts";
import { Failure } from "../../../model/failure.ts";
import type { AwsProvider, Launcher } from "./aws-provider.ts";
import type { BinaryOptions } from "./binary.ts";

/** A process takes 300 MB, and an operator may have one for each of many accounts. */
const IDLE_TIME = 2 * MINUTE;

export interface PoolOptions extends BinaryOptions {
  /** By default, it starts the binary behind a proxy on loopback. */
  readonly launch?: Launcher;
}

interface Entry {
  readonly aws: Aws;
  readonly partition: string;
  readonly provider: Promise<AwsProvider>;
  users: number;
  idleTimer?: NodeJS.Timeout;
}

/** The provider processes of one run: one for each set of credentials, started when it is first needed. */
export class ProviderPool {
  readonly options: PoolOptions;
  readonly #entries = new Set<Entry>();
  #isClosed = false;

  constructor(options: PoolOptions) {
    this.options = options;
  }

  async use<T>(aws: Aws, region: string, work: (provider: AwsProvider) => Promise<T>): Promise<T> {
    if (this.#isClosed) throw new Failure({ class: "transient", message: "the run was stopped" });
    const partition = partitionKeyOf(region);
    const entry =
      [...this.#entries].find((one) => one.aws === aws && one.partition === partition) ?? this.#start(aws, region);
    entry.users++;
    clearTimeout(entry.idleTimer);
    try {
      return await work(await entry.provider);
    } finally {
      if (--entry.users === 0) entry.idleTimer = setTimeout(() => this.#stop(entry), IDLE_TIME).unref();
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([...this.#entries].map((entry) => this.#stop(entry)));
  }

  #start(aws: Aws, region: string): Entry {
    const provider = import("./aws-provider.ts").then(({ AwsProvider }) =>
      AwsProvider.start(this.options, aws, region, this.options.launch),
    );
    const entry = { aws, partition: partitionKeyOf(region), provider, users: 0 };
    this.#entries.add(entry);
    // The next use then starts another.
    const drop = (): boolean => this.#entries.delete(entry);
    void provider.then(({ ended }) => ended).then(drop, drop);
    return entry;
  }

  async #stop(entry: Entry): Promise<void> {
    this.#entries.delete(entry);
    clearTimeout(entry.idleTimer);
    await (await entry.provider.catch(() => undefined))?.stop();
  }
}
