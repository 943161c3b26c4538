// The little of Node's API that the plugins use, for tsc.
declare module "node:child_process" {
  export interface Child {
    pid?: number;
    stdin: { write(text: string): void; on(event: "error", listener: () => void): void };
    stdout: { setEncoding(encoding: "utf8"): AsyncIterable<string> };
    on(event: "error", listener: () => void): Child;
    unref(): void;
    kill(): void;
  }
  export function spawn(program: string | undefined, words: string[], options: object): Child;
}

declare const process: { pid: number };
