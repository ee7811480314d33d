// Reads a resource of which the record has no state: by what its manifest says, or by its tags.

import { STS } from "../../aws/aws.ts";
import { abridged } from "../../model/collections.ts";
import { Failure } from "../../model/failure.ts";
import type { JsonObject } from "../../model/json.ts";
import { OWNER_TAG } from "../../model/kind.ts";
import type { Problem } from "../../model/step.ts";
import { isKnown, knownLater } from "../../model/values.ts";
import type { Instance } from "../../tfplugin/client.ts";
import type { Tags } from "../shared/tags.ts";
import { mapFields, objectIn } from "./compare/fields.ts";
import type { Journal } from "./private-state.ts";
import { JournalRecorder } from "./proxy/journal.ts";
import type { ResourceClient } from "./resource-client.ts";
import { lookUp, searchOf } from "./search.ts";
import type { ProviderSpec } from "./spec.ts";
import { CROSSPLANE_NAME, findByCrossplaneTags, findByTag, searchActionOf, type Tagged } from "./tag-search.ts";

export const tagsOf = ({ state }: Instance): Tags => ({ ...objectIn(state.tags), ...objectIn(state.tags_all) }) as Tags;

const SET_ID = "set the annotation crossplane.io/external-name to its id";

export class Finder {
  readonly #client: ResourceClient;
  readonly #spec: ProviderSpec;
  #seed: Promise<JsonObject> | undefined;

  constructor(client: ResourceClient, spec: ProviderSpec) {
    this.#client = client;
    this.#spec = spec;
  }

  /** Undefined if the manifest does not say which resource it stands for. */
  async locatorOf(externalName: string | undefined): Promise<JsonObject | undefined> {
    const { aws, rules } = this.#client;
    const region = this.#spec.region ?? aws.homeRegion;
    const { partition = "aws", account = "" } = await aws.locate(STS, region);
    const declared = this.#spec.arguments;
    const locator = rules.locate(declared, externalName, { partition, account, region });
    const lookup = locator ? undefined : rules.lookupOf?.(declared);
    if (!lookup) return locator;
    const id = isKnown(lookup.input) ? await lookUp(searchOf(this.#client, region), lookup) : undefined;
    // If there is none, the create will give it an id.
    return { id: id ?? knownLater() };
  }

  /**
   * The read starts from the state that a create would plan. An import would lose all that AWS never returns, and
   * several types cannot be imported by their id.
   */
  async read(locator: JsonObject): Promise<Instance | undefined> {
    if (!isKnown(locator)) return undefined;
    this.#seed ??= this.#plannedState();
    const found = await this.#client.read({ state: { ...(await this.#seed), ...locator } });
    const id = found?.state[this.#client.rules.idAttribute ?? "id"];
    return found && id ? { ...found, state: { ...found.state, id } } : found;
  }

  /** Runs a create again with its stored replies and nothing else. Most types then give their id. */
  async locatorInJournal(journal: Journal): Promise<JsonObject | undefined> {
    const client = this.#client;
    const config = this.#known(this.#spec.arguments);
    const { instance: planned } = await client.plan(undefined, config);
    if (!planned) return undefined;
    const recorder = new JournalRecorder(journal, { now: () => 0, save: async () => undefined });
    let id: JsonObject[string];
    const keepId = ({ state }: Instance): void => {
      id = state.id;
    };
    await client
      .apply(undefined, { planned, config }, { allows: "nothing", recorder }, keepId)
      .catch((error: unknown) => {
        if (!(error instanceof Failure) || client.caller.signal.aborted) throw error;
      });
    return id && isKnown(id) ? { id } : undefined;
  }

  async byOwnerTag(ownerTag: string): Promise<Instance | undefined> {
    const candidates = await findByTag(this.#client, this.#spec.region, OWNER_TAG, ownerTag);
    const { confirmed, unconfirmed } = await this.#confirm(candidates, OWNER_TAG, ownerTag);
    if (confirmed.length > 0 || unconfirmed.length === 0) return confirmed[0];
    const message = `${abridged(unconfirmed)} has the owner tag of its create, but the provider cannot read it`;
    throw new Failure({ class: "permanent", message, remedy: `If it is the one, ${SET_ID}.` });
  }

  /** A problem, wherever creating it could make a duplicate. `isHeld` rules out what other records manage. */
  async byCrossplaneTags(isHeld: (instance: Instance) => boolean): Promise<{ found?: Instance; problem?: Problem }> {
    const { objectName, region } = this.#spec;
    let candidates: Tagged[];
    try {
      candidates = await findByCrossplaneTags(this.#client, region, objectName);
    } catch (error) {
      if (!(error instanceof Failure) || error.details.class !== "permanent" || error.details.needsLogin) throw error;
      const cause = `Crossplane may have created it already, and the search for its tags failed: ${error.message}`;
      return {
        problem: { cause, remedy: `Allow ${searchActionOf(this.#client)}. If it exists, you can instead ${SET_ID}.` },
      };
    }
    const { confirmed, unconfirmed } = await this.#confirm(candidates, CROSSPLANE_NAME, objectName);
    const [found, ...others] = confirmed.filter((instance) => !isHeld(instance));
    if (found && others.length > 0) {
      const names = [found, ...others].map(({ state }) => this.#client.rules.externalNameOf(state));
      return {
        problem: {
          cause: `Crossplane's tags for ${objectName} are on several resources: ${abridged(names)}`,
          remedy: `Choose one, and ${SET_ID}.`,
        },
      };
    }
    if (confirmed.length > 0 || unconfirmed.length === 0) return { found };
    const cause = `Crossplane's tags for ${objectName} are on ${abridged(unconfirmed)}, which the provider cannot read`;
    return {
      problem: {
        cause,
        remedy: `To adopt it, ${SET_ID}. To create a new one, remove its tag ${CROSSPLANE_NAME}, or rename the object.`,
      },
    };
  }

  /** A search lags, and lists what has been deleted. So only a direct read that shows the tag counts. */
  async #confirm(
    candidates: readonly Tagged[],
    key: string,
    value: string,
  ): Promise<{ confirmed: Instance[]; unconfirmed: string[] }> {
    const [confirmed, unconfirmed]: [Instance[], string[]] = [[], []];
    for (const { arn } of candidates) {
      const locators = this.#client.rules.locateFound(arn);
      // With several forms to try, "not found" may only mean that none of them is the type's id.
      let isUnclear = locators.length !== 1;
      let found: Instance | undefined;
      for (const locator of locators) {
        found ??= await this.read(locator).catch((error: unknown) => {
          if (!(error instanceof Failure) || error.details.class !== "permanent" || error.details.remedy) throw error;
          isUnclear = true;
          return undefined;
        });
      }
      if (found && tagsOf(found)[key] === value) confirmed.push(found);
      else if (!found && isUnclear) unconfirmed.push(arn);
    }
    return { confirmed, unconfirmed };
  }

  #known(values: JsonObject): JsonObject {
    return mapFields(this.#client.fields, values, ({ writeOnly }, value) =>
      isKnown(value) && !writeOnly ? value : undefined,
    );
  }

  /** The tags are left out, or a read that failed to list them would seem to have found the declared ones. */
  async #plannedState(): Promise<JsonObject> {
    const declared = this.#known(this.#spec.arguments);
    const { instance, errors } = await this.#client.plan(undefined, declared);
    const state = instance && errors.length === 0 ? this.#known(instance.state) : declared;
    return this.#client.facts.isTaggable ? { ...state, tags: null, tags_all: null } : state;
  }
}
