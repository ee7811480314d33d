import type { Sender } from "../../kinds/provider/search.ts";
import type { JsonObject } from "../../model/json.ts";
import type { NamedSchema } from "../names/properties.ts";

/** What the functions need of a configured provider. */
export interface FunctionContext {
  readonly region: string;
  accountId(): Promise<string>;
  schemaOf(typeName: string): Promise<NamedSchema>;
  /** In CloudFormation's names. Undefined if there is no such resource. */
  read(typeName: string, identifier: string): Promise<JsonObject | undefined>;
  /** Runs reads of another API within the rate limits, and again if they fail for a transient reason. */
  withAws<T>(work: (client: Sender["client"]) => Promise<T>): Promise<T>;
}
