import { existsSync, mkdirSync, rmSync } from "node:fs";
import { basename, isAbsolute, join, resolve } from "node:path";
import type { Clock } from "../../../model/clock.ts";
import { Failure } from "../../../model/failure.ts";
import { digestOf } from "../../../model/json.ts";
import type { WorkspaceHost } from "../host.ts";
import { type PrivateState, storable } from "../private-state.ts";
import { References } from "../references.ts";
import { addDeclaredCredentials } from "../secrets/conceal.ts";
import { removeSecretsOfInit } from "../secrets/init-secrets.ts";
import { secretsHashOf } from "../secrets/known-secrets.ts";
import { Scrubber } from "../secrets/scrubber.ts";
import { variablesIn } from "../secrets/secret-values.ts";
import type { WorkspaceSpec } from "../spec.ts";
import { readIfThere } from "../state/state-file.ts";
import { TofuCli } from "../tofu/cli.ts";
import { caBundleOf, textOf } from "../tofu/environment.ts";
import { withTrusted } from "../tofu/network.ts";
import { partitionValues } from "../tofu/variables.ts";
import { backendRecordIn, localStatePath } from "./backend.ts";
import { checkOut, configuredCaFiles, restoreFile } from "./checkout.ts";
import type { Folder } from "./folder.ts";
import { conflictsIn, LOCK_FILE, LockFile, pins } from "./lock-file.ts";
import { withPluginCache } from "./plugin-cache.ts";

/** The location of a state that no backend holds. */
export const OWN_STORE = digestOf(null);

/** One Workspace's working directory, with OpenTofu set up to run there. Secrets are on disk only until `cleanUp`. */
export class WorkingDir {
  readonly scrubber: Scrubber;
  readonly clock: Clock;
  readonly folder: Folder;
  readonly spec: WorkspaceSpec;
  readonly cli: TofuCli;
  /** The root module's variables that are set from a secret. */
  readonly secretVariables = new Set<string>();
  readonly #host: WorkspaceHost;
  readonly #secretFiles: string[] = [];
  #references: References | undefined;

  constructor(
    host: WorkspaceHost,
    clock: Clock,
    folder: Folder,
    spec: WorkspaceSpec,
    signal: AbortSignal,
    scrubber = new Scrubber(),
  ) {
    this.scrubber = scrubber;
    this.clock = clock;
    this.folder = folder;
    this.spec = spec;
    this.#host = host;
    this.cli = new TofuCli(host, folder, spec, signal, scrubber);
    addDeclaredCredentials(spec, scrubber);
    for (const { name, content } of spec.env)
      if (name.startsWith("TF_VAR_") && !("text" in content)) this.secretVariables.add(name.slice("TF_VAR_".length));
  }

  /** Complete only after `initialise`, which fetches the modules that it calls. */
  get references(): References {
    const secretFiles = this.spec.files.flatMap(({ name, content }) => ("text" in content ? [] : name));
    this.#references ??= new References(this.entry, this.folder.data, secretFiles);
    return this.#references;
  }

  get toolName(): string {
    return this.cli.name;
  }

  get entry(): string {
    return join(this.folder.module, this.spec.entrypoint);
  }

  get lock(): string | undefined {
    return readIfThere(join(this.entry, LOCK_FILE));
  }

  /** The type of the backend that `init` found. Undefined when the state is a file of this folder, which evenkeel keeps. */
  get backend(): string | undefined {
    const { type = "local" } = backendRecordIn(this.folder);
    return type === "local" && this.folder.contains(this.#localStateFile()) ? undefined : String(type);
  }

  /** What the record keeps, so that a destroy can run this module again. */
  get appliedModule(): Pick<PrivateState, "spec" | "commit" | "lock"> {
    return { commit: this.folder.metadata.commit, spec: storable(this.spec), lock: this.lock };
  }

  /** A digest of where the state is kept. */
  get location(): string {
    return this.backend === undefined ? OWN_STORE : digestOf([backendRecordIn(this.folder), this.spec.name]);
  }

  /** With a backend, this is where OpenTofu leaves a state that it could not save. */
  get stateFile(): string {
    return this.backend === undefined ? this.#localStateFile() : join(this.entry, "errored.tfstate");
  }

  secretsHash(startedAt: number): string | undefined {
    return secretsHashOf(this.spec, this.#host, startedAt);
  }

  /** Writes the module and its files. `fetch` is the ref to check out; without it, an existing checkout is reused. */
  async prepare(privateState: PrivateState, fetch?: string): Promise<void> {
    const { folder, spec } = this;
    for (const reference of privateState.derived ?? []) this.scrubber.formerlyDerived.add(reference);
    folder.make();
    this.#supplyGitCredentials();
    await this.#supplyCaBundle();
    const source = digestOf([spec.git?.url, spec.git?.ref]);
    const isNew = folder.metadata.source !== source;
    for (const file of folder.metadata.written ?? []) rmSync(file, { force: true });
    folder.clearState(this.#localStateFile(), privateState.state);
    if (isNew) rmSync(folder.module, { recursive: true, force: true });
    folder.make();
    if (spec.git && (isNew || fetch !== undefined || !existsSync(join(folder.module, ".git")))) {
      const wanted = { ...spec.git, ref: fetch ?? spec.git.ref };
      folder.saveMetadata({ commit: await checkOut(wanted, this.cli.forGit(folder.module), this.scrubber.scrub) });
    }
    const entry = folder.entry(spec.entrypoint, spec.git !== undefined);
    folder.saveMetadata({
      source,
      written: spec.files.map(({ name }) => join(entry, name)),
      ...(isNew && { initialised: undefined }),
    });

    for (const [files, parent] of [
      [spec.files, entry],
      [spec.varFiles, folder.scratch],
    ] as const) {
      for (const { name, content } of files) {
        const text = textOf(content, this.#host, this.scrubber);
        if (!("text" in content)) this.#noteSecretFile(join(parent, name), text);
        folder.write(join(parent, name), text);
      }
    }
    if (spec.files.some(({ name }) => name === ".terraformrc"))
      this.cli.env.TF_CLI_CONFIG_FILE = join(entry, ".terraformrc");
  }

  /** Runs `init` if anything that it reads has changed since it last ran here, then puts the stored state in place. */
  async initialise(privateState: PrivateState, force = false): Promise<void> {
    const { folder, spec } = this;
    const sources = spec.files.filter(({ name }) => /\.(tf|tofu)(\.json)?$/.test(name));
    const inputs = digestOf([
      this.cli.program,
      spec.git && folder.metadata.commit,
      spec.entrypoint,
      sources,
      spec.backendFile,
      spec.arguments.init,
    ]);
    // A ProviderConfig may supply the lock file, which `prepare` has then written.
    const given = spec.files.some(({ name }) => name === LOCK_FILE) ? this.lock : undefined;
    const lock = new LockFile(folder, this.entry, privateState.lock);
    const wanted = given === undefined ? inputs : digestOf([inputs, given]);
    const isLocked = lock.restore(wanted);
    if (force || !isLocked || folder.metadata.initialised !== wanted) {
      folder.saveMetadata({ initialised: undefined });
      const shipped =
        given ??
        (spec.git && (await restoreFile(spec.git, LOCK_FILE, this.cli.forGit(this.entry), this.scrubber.scrub)));
      if (!lock.restore(wanted)) lock.reset(shipped, /-lockfile[= ]readonly/.test(spec.arguments.init.join(" ")));
      // OpenTofu would offer to move a state file that it finds here.
      folder.clearState(this.#localStateFile(), privateState.state);
      const init = (usesCache: boolean): Promise<void> => this.#init(usesCache, lock, shipped);
      this.#references = undefined;
      await (this.cli.env.TF_PLUGIN_CACHE_DIR ? withPluginCache(this.clock, init) : init(false));
      lock.note(wanted);
      folder.saveMetadata({ initialised: wanted });
    }
    if (this.backend === "local" && !isAbsolute(this.#localStatePath())) {
      const message = `The local backend's path, ${this.#localStatePath()}, leads out of the module, where nothing would keep it`;
      throw new Failure({ class: "permanent", message, remedy: "Give an absolute path, or take the backend out." });
    }
    folder.clearState(this.stateFile, privateState.state);
    if (this.backend === undefined && privateState.state !== undefined)
      folder.write(this.stateFile, privateState.state);
    if (!this.scrubber.hasSecrets) return;
    for (const reference of this.references.derivedFrom(this.secretVariables)) this.scrubber.derived.add(reference);
  }

  /** Deletes secrets and state files. `stored` is the state that the store is known to hold. */
  cleanUp(stored: string | undefined): void {
    const { folder } = this;
    for (const file of this.#secretFiles) rmSync(file, { force: true });
    // A run that was killed may have left files that this spec does not name.
    folder.emptyScratch();
    if (existsSync(folder.module)) folder.clearState(this.stateFile, stored);
    if (this.scrubber.hasSecrets) removeSecretsOfInit(this);
  }

  async #init(usesCache: boolean, lock: LockFile, shipped: string | undefined): Promise<void> {
    const { folder, spec } = this;
    const env = { TF_PLUGIN_CACHE_DIR: usesCache ? this.cli.env.TF_PLUGIN_CACHE_DIR : undefined };
    if (env.TF_PLUGIN_CACHE_DIR) mkdirSync(env.TF_PLUGIN_CACHE_DIR, { recursive: true });
    const backendFile = join(folder.scratch, "backend.tfbackend");
    this.#secretFiles.push(backendFile);
    if (spec.backendFile) folder.write(backendFile, spec.backendFile);
    // Otherwise a backend that was removed from the module would stay in use.
    rmSync(folder.backendRecord, { force: true });
    const backend = spec.backendFile ? [`-backend-config=${backendFile}`] : [];
    const [values, rest] = partitionValues(spec.arguments.init);
    for (;;) {
      const result = await this.cli.run("init", ["-input=false", "-no-color", ...rest], {
        values: [...backend, ...values],
        env,
      });
      if (result.code === 0) return;
      const conflicts = conflictsIn(result.transcript.unscrubbed);
      const { details } = this.cli.failure("init", result);
      if (conflicts.some((source) => pins(shipped, source)))
        throw new Failure({ ...details, remedy: `Update the module's own ${LOCK_FILE}, or add -upgrade to initArgs.` });
      if (!lock.unpin(conflicts)) throw new Failure(details);
    }
  }

  #noteSecretFile(path: string, text: string): void {
    this.#secretFiles.push(path);
    const name = basename(path);
    if (name.includes(".tfvars") || this.spec.arguments.plan.some((word) => word.endsWith(name)))
      for (const variable of variablesIn(text)) this.secretVariables.add(variable);
  }

  #localStatePath(): string {
    return localStatePath(backendRecordIn(this.folder), this.spec.name);
  }

  #localStateFile(): string {
    return resolve(this.entry, this.#localStatePath());
  }

  /** Only the AWS SDKs read `AWS_CA_BUNDLE`. git, and OpenTofu's own calls to registries and backends, need it too. */
  async #supplyCaBundle(): Promise<void> {
    const [env, { folder, spec, scrubber }] = [this.cli.env, this];
    const bundle = caBundleOf(env.AWS_CA_BUNDLE, spec, (content) => textOf(content, this.#host, scrubber));
    if (bundle === undefined) return;
    const trusted = {
      SSL_CERT_FILE: [],
      GIT_SSL_CAINFO: await configuredCaFiles(this.cli.forGit(folder.scratch)),
    };
    for (const [name, files] of Object.entries(trusted)) {
      const path = join(folder.scratch, `${name}.pem`);
      this.#secretFiles.push(path);
      folder.write(path, withTrusted(bundle, env[name], files));
      env[name] = path;
    }
    env.GIT_PROXY_SSL_CAINFO ??= env.GIT_SSL_CAINFO;
  }

  /** Git's `store` helper reads this file, for the module itself and for those that OpenTofu fetches. */
  #supplyGitCredentials(): void {
    const file = this.spec.files.find(({ name }) => name === ".git-credentials");
    if (!file) return;
    const home = join(this.folder.scratch, "config");
    this.#secretFiles.push(join(home, "git", "credentials"));
    this.folder.write(join(home, "git", "credentials"), textOf(file.content, this.#host, this.scrubber));
    Object.assign(this.cli.env, {
      XDG_CONFIG_HOME: home,
      GIT_CONFIG_COUNT: "1",
      GIT_CONFIG_KEY_0: "credential.helper",
      GIT_CONFIG_VALUE_0: "store",
    });
  }
}
