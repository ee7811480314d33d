import { type ChildProcess, execFile, spawn } from "node:child_process";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { Agent, request } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { unusedPort } from "../support/ports.ts";
import { findPrograms, loopbackEnvironment } from "../support/programs.ts";

// Nothing here imports vitest, so that a benchmark can use it too.

export const prefix = await findPrograms("kubernetes", [
  "kubernetes-server=1.34.3",
  "kubernetes-client=1.34.3",
  "etcd=3.4.16",
  "kubernetes-helm=4.2.0",
]);

const START_MILLISECONDS = 180_000;

type Server = "etcd" | "kube-apiserver" | "kube-controller-manager";

interface Reply {
  readonly status: number;
  /** Parsed if it is JSON, or else text. */
  readonly body: ReturnType<typeof JSON.parse>;
}

const hasEnded = (child: ChildProcess): boolean => child.exitCode !== null || child.signalCode !== null;

/** A real etcd and kube-apiserver on loopback. No pod ever runs. */
export class Cluster {
  readonly folder = mkdtempSync(join(tmpdir(), "evenkeel-cluster-"));
  /** The path of an administrator's kubeconfig. */
  readonly kubeconfig: string;
  readonly url: string;
  readonly #etcdUrl: string;
  readonly #peerUrl: string;
  readonly #token = randomUUID();
  readonly #certificate = join(this.folder, "certs", "apiserver.crt");
  readonly #servers = new Map<Server, ChildProcess>();
  #agent: Agent | undefined;

  private constructor([api, etcd, peer]: number[]) {
    this.url = `https://127.0.0.1:${api}`;
    this.#etcdUrl = `http://127.0.0.1:${etcd}`;
    this.#peerUrl = `http://127.0.0.1:${peer}`;
    this.kubeconfig = this.#writeKubeconfig("admin", this.#token, "default");
    process.on("exit", this.#abandon);
  }

  /** `controllers` adds garbage collection and the deletion of namespaces. */
  static async start({ controllers = false }: { controllers?: boolean } = {}): Promise<Cluster> {
    const cluster = new Cluster(await Promise.all([unusedPort(), unusedPort(), unusedPort()]));
    try {
      cluster.#writeKeys();
      cluster.#startEtcd();
      await cluster.#startApiServer();
      if (controllers) cluster.#startControllers();
      return cluster;
    } catch (error) {
      await cluster.stop();
      throw error;
    }
  }

  async stop(): Promise<void> {
    this.#agent?.destroy();
    await Promise.all([...this.#servers.keys()].map((name) => this.#kill(name)));
    process.off("exit", this.#abandon);
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** Kills it, and returns once another is ready at the same address, with the same data. */
  async restartApiServer(): Promise<void> {
    // The controllers exit if the API server goes while they are starting, so they are restarted with it.
    await this.#kill("kube-controller-manager");
    const hadControllers = this.#servers.delete("kube-controller-manager");
    await this.#kill("kube-apiserver");
    this.#agent?.destroy();
    await this.#startApiServer();
    if (hadControllers) this.#startControllers();
  }

  kubectl(args: readonly string[], input?: string): Promise<string> {
    return this.#run("kubectl", args, input);
  }

  helm(args: readonly string[], input?: string): Promise<string> {
    return this.#run("helm", args, input);
  }

  /** One call as the administrator. A PATCH is a merge patch unless `contentType` says otherwise. */
  async request(method: string, path: string, body?: unknown, contentType?: string): Promise<Reply> {
    this.#agent ??= new Agent({ keepAlive: true, maxSockets: 32, ca: readFileSync(this.#certificate) });
    const headers = {
      authorization: `Bearer ${this.#token}`,
      "content-type": contentType ?? (method === "PATCH" ? "application/merge-patch+json" : "application/json"),
    };
    const payload = typeof body === "string" ? body : (JSON.stringify(body) ?? "");
    const call = request(`${this.url}${path}`, {
      method,
      agent: this.#agent,
      // Without a length, Node sends the body of a DELETE unframed.
      headers: { ...headers, "content-length": Buffer.byteLength(payload) },
    });
    const [response] = await once(call.end(payload), "response");
    const content = await text(response);
    const isJson = response.headers["content-type"]?.includes("json");
    return { status: response.statusCode, body: isJson ? JSON.parse(content) : content };
  }

  /** The path of a kubeconfig that acts as a ServiceAccount, which must exist. */
  async kubeconfigFor(namespace: string, serviceAccount: string): Promise<string> {
    const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${serviceAccount}/token`;
    const { status, body } = await this.request("POST", path, { spec: { expirationSeconds: 86_400 } });
    if (status !== 201) throw new Error(`No token for ${namespace}/${serviceAccount}: ${body.message}`);
    return this.#writeKubeconfig(`${namespace}.${serviceAccount}`, body.status.token, namespace);
  }

  /** For a process that exits without calling `stop`. */
  readonly #abandon = (): void => {
    for (const child of this.#servers.values()) child.kill("SIGKILL");
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  };

  #writeKubeconfig(user: string, token: string, namespace: string): string {
    const path = join(this.folder, `${user}.kubeconfig`);
    const config = {
      apiVersion: "v1",
      kind: "Config",
      clusters: [{ name: "test", cluster: { server: this.url, "certificate-authority": this.#certificate } }],
      users: [{ name: user, user: { token } }],
      contexts: [{ name: "test", context: { cluster: "test", user, namespace } }],
      "current-context": "test",
    };
    writeFileSync(path, JSON.stringify(config), { mode: 0o600 });
    return path;
  }

  #writeKeys(): void {
    const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
    writeFileSync(join(this.folder, "sa.key"), privateKey.export({ type: "pkcs1", format: "pem" }));
    writeFileSync(join(this.folder, "tokens.csv"), `${this.#token},admin,admin,system:masters\n`);
  }

  #startEtcd(): void {
    this.#spawn("etcd", [
      "--data-dir=etcd",
      `--listen-client-urls=${this.#etcdUrl}`,
      `--advertise-client-urls=${this.#etcdUrl}`,
      `--listen-peer-urls=${this.#peerUrl}`,
      `--initial-advertise-peer-urls=${this.#peerUrl}`,
      `--initial-cluster=default=${this.#peerUrl}`,
      "--unsafe-no-fsync",
    ]);
  }

  async #startApiServer(): Promise<void> {
    this.#spawn("kube-apiserver", [
      `--etcd-servers=${this.#etcdUrl}`,
      "--cert-dir=certs",
      `--secure-port=${new URL(this.url).port}`,
      "--bind-address=127.0.0.1",
      "--advertise-address=127.0.0.1",
      "--endpoint-reconciler-type=none",
      "--token-auth-file=tokens.csv",
      "--authorization-mode=RBAC",
      "--disable-admission-plugins=ServiceAccount",
      "--service-account-key-file=sa.key",
      "--service-account-signing-key-file=sa.key",
      `--service-account-issuer=${this.url}`,
      "--service-cluster-ip-range=10.0.0.0/24",
    ]);
    const deadline = Date.now() + START_MILLISECONDS;
    // The default namespace can come a moment after readiness.
    while (!((await this.#answers("/readyz")) && (await this.#answers("/api/v1/namespaces/default")))) {
      const [ended] = [...this.#servers].find(([, child]) => hasEnded(child)) ?? [];
      if (ended || Date.now() > deadline) {
        const name = ended ?? "kube-apiserver";
        const log = readFileSync(join(this.folder, `${name}.log`), "utf8").slice(-4000);
        throw new Error(`${name} ${ended ? "ended" : "is not ready"}:\n${log}`);
      }
      await sleep(100);
    }
  }

  async #answers(path: string): Promise<boolean> {
    const reply = await this.request("GET", path).catch(() => undefined);
    // The certificate may have been read while it was being written.
    if (!reply) this.#agent = undefined;
    return reply?.status === 200;
  }

  #startControllers(): void {
    this.#spawn("kube-controller-manager", [
      `--kubeconfig=${this.kubeconfig}`,
      "--controllers=garbagecollector,namespace",
      "--leader-elect=false",
      "--secure-port=0",
    ]);
  }

  #options(): { cwd: string; env: NodeJS.ProcessEnv } {
    const all = loopbackEnvironment({ HOME: this.folder, KUBECONFIG: this.kubeconfig });
    // Any of these could lead a tool to the developer's own cluster or folders.
    const kept = Object.entries(all).filter(([name]) => !/^(HELM_|XDG_|ETCD_|KUBE(?!CONFIG$))/.test(name));
    return { cwd: this.folder, env: Object.fromEntries(kept) };
  }

  #spawn(name: Server, args: readonly string[]): void {
    const log = openSync(join(this.folder, `${name}.log`), "a");
    this.#servers.set(name, spawn(programPath(name), args, { ...this.#options(), stdio: ["ignore", log, log] }));
    closeSync(log);
  }

  async #kill(name: Server): Promise<void> {
    const child = this.#servers.get(name);
    if (!child || hasEnded(child)) return;
    child.kill("SIGKILL");
    await once(child, "exit");
  }

  /** Runs in the caller's folder, so that relative paths mean what they seem to. */
  #run(name: string, args: readonly string[], input = ""): Promise<string> {
    return new Promise((resolve, reject) => {
      const options = { env: this.#options().env, maxBuffer: 2 ** 28 };
      const child = execFile(programPath(name), args, options, (error, stdout, stderr) => {
        if (error) reject(new Error(`${name} ${args.join(" ")} ended with ${error.code}:\n${stderr}${stdout}`));
        else resolve(stdout);
      });
      // The tool may end without reading its input.
      child.stdin?.on("error", () => undefined).end(input);
    });
  }
}

function programPath(name: string): string {
  if (prefix === undefined) throw new Error(`${name} is not installed. Put micromamba on PATH.`);
  return join(prefix, "bin", name);
}
