// Gives each call that comes to the proxy to the operation that caused it.

import type { Aws } from "../../../aws/aws.ts";
import type { HttpReply } from "../../../aws/replies.ts";
import { detailsOf, type FailureDetails } from "../../../model/failure.ts";
import { refusal } from "./errors.ts";
import type { Operation } from "./operation.ts";
import { type AwsCall, type AwsRequest, callOf } from "./request.ts";
import { sendUpstream } from "./upstream.ts";

/** The provider adds this to the user agent of each call that it makes for an operation. */
const OPERATION_PRODUCT = "evenkeel-operation";
const OPERATION_ID = new RegExp(` ${OPERATION_PRODUCT}/(\\d+)`);

export class Router {
  /** Of the latest call that belonged to no operation, such as the one that checks the credentials at the start. */
  lastFailure: FailureDetails | undefined;
  readonly #aws: Aws;
  readonly #region: string;
  readonly #operations = new Map<string, Operation>();
  #lastId = 0;

  /** `region` is for a request that is not signed. */
  constructor(aws: Aws, region: string) {
    this.#aws = aws;
    this.#region = region;
  }

  /** While `work` runs, the calls that have its user agent go to `operation`. */
  async during<T>(operation: Operation, work: (userAgent: string) => Promise<T>): Promise<T> {
    const id = String(++this.#lastId);
    this.#operations.set(id, operation);
    try {
      return await work(`${OPERATION_PRODUCT}/${id}`);
    } finally {
      this.#operations.delete(id);
      await operation.drain();
    }
  }

  /** A call that belongs to no operation may only read. One whose operation has ended is not sent at all. */
  async handle(request: AwsRequest): Promise<HttpReply> {
    const call = await callOf(request, this.#region);
    const id = OPERATION_ID.exec(request.headers["user-agent"] ?? "")?.[1];
    if (id !== undefined) return this.#operations.get(id)?.handle(call) ?? refusal(call);
    return call.isWrite ? refusal(call) : this.#read(call);
  }

  async #read(call: AwsCall): Promise<HttpReply> {
    try {
      const { reply, failure } = await sendUpstream(this.#aws, call);
      this.lastFailure = failure;
      return reply;
    } catch (error) {
      this.lastFailure = detailsOf(error);
      return refusal(call);
    }
  }
}
