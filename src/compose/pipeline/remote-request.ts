// What a remote function is shown.

import { formatPath } from "../../manifests/diagnostic.ts";
import { abridged } from "../../model/collections.ts";
import type { JsonObject } from "../../model/json.ts";
import type { StepRequest } from "../step.ts";
import type { ValueObject } from "../value.ts";
import type { FunctionRequest, ResourceMessage } from "./messages.ts";
import type { BareRequest } from "./requirements.ts";
import { mapStillUnknown, StandIns, type Variant } from "./stand-ins.ts";

export class RemoteRequest {
  readonly standIns = new StandIns();
  readonly #request: StepRequest;
  readonly #credentials: FunctionRequest["credentials"];
  readonly #composite: ValueObject;
  #omitsStatus = false;

  constructor(request: StepRequest, credentials: FunctionRequest["credentials"]) {
    this.#request = request;
    this.#credentials = credentials;
    // Under Crossplane, too, a member of the status is absent until its value exists.
    const status = mapStillUnknown(request.observed.composite.status, () => {
      this.#omitsStatus = true;
      return undefined;
    });
    this.#composite = { ...request.observed.composite, status };
  }

  /** Whether the function may compose more once it is shown what is still to come. A uid is not to come. */
  get isPartial(): boolean {
    const { resources, existing } = this.#request.observed;
    const omitsResource = [...resources.keys()].some((name) => !existing.has(name));
    return this.#omitsStatus || omitsResource || this.standIns.all.some(({ isUid }) => !isUid);
  }

  /** The values that have stand-ins, in words. */
  get unknownValues(): string {
    const origins = this.standIns.all.flatMap(({ unknown }) => unknown.origins);
    return abridged([...new Set(origins.map(({ from, path }) => `${formatPath(path)} of ${from}`))]);
  }

  with(variant: Variant): BareRequest {
    const { observed, desired, input, context } = this.#request;
    const message = (resource: ValueObject, ready?: boolean): ResourceMessage => ({
      resource: this.standIns.substitute(resource, variant),
      ready,
    });
    const existing = [...observed.resources].filter(([name]) => observed.existing.has(name));
    return {
      observed: {
        composite: message(this.#composite),
        resources: Object.fromEntries(existing.map(([name, resource]) => [name, message(resource)])),
      },
      desired: {
        composite: message(desired.composite, desired.ready),
        resources: Object.fromEntries(
          [...desired.resources].map(([name, { resource, ready }]) => [name, message(resource, ready)]),
        ),
      },
      input: input as JsonObject | undefined,
      context: this.standIns.substitute(context, variant),
      credentials: this.#credentials,
    };
  }
}
