/** A ceiling on calls, shared by every call with the same account, region, service and limit name. */
export interface Limit {
  readonly name: string;
  /** The service whose calls share it, if that is not the one that is called. */
  readonly service?: string;
  /** A published rate, to start at and never exceed. Without one, calls go freely until the API throttles. */
  readonly perSecond?: number;
  readonly burst?: number;
  /** Whether the interval before the next call starts at the reply, since a call may be sent well after it got its permit. */
  readonly countsFromReply?: boolean;
  /** How many calls may be in progress at once. */
  readonly concurrency?: number;
  /** Whether a call stays in progress until its resource is Ready, as an asynchronous create does. */
  readonly untilReady?: boolean;
}

/** One action of one service, with the rate limits that apply to it. */
export interface Api {
  readonly service: string;
  readonly action: string;
  /** Undefined for a service that has one endpoint for all regions. */
  readonly region?: string;
  /** True if it runs locally and calls no shared service, so that one resource's failures say nothing of another's. */
  readonly isLocal?: boolean;
  /** True if it is not AWS's, and so may not stand more reads at once than `parallel`, or say so by throttling. */
  readonly isThirdParty?: boolean;
  /** The API that the call goes through, such as Cloud Control, which `--rate-limit` may name as well. */
  readonly via?: Pick<Api, "service" | "action">;
  /** The rate that it counts against. By default, one of its own. */
  readonly rate?: Limit;
  /** Other limits that it must queue for. */
  readonly queues?: readonly Limit[];
}

/** The resource on whose behalf a kind reads. */
export interface Caller {
  /** Aborts when the run is asked to stop. A write that has been sent should still be awaited. */
  readonly signal: AbortSignal;
  /** For long work, such as a child process. It holds no worker meanwhile, and no reload waits for it. */
  idle<T>(work: Promise<T>): Promise<T>;
  /** Makes the read when the rate limits allow, and reports any throttling to them. */
  read<Output>(api: Api, send: () => Promise<Output>): Promise<Output>;
}

/** From `--rate-limit`. Without an action, it covers all the calls to the service together. */
export interface RateLimit {
  readonly service: string;
  readonly action?: string;
  readonly perSecond: number;
}
