// QuickJS has no `Intl`, and its locale methods ignore their locales and options. Here they throw instead.

type Method = (this: unknown, ...args: unknown[]) => unknown;

/** Each method, and how many arguments come before its locales. */
const METHODS: [owner: object, name: string, leading: number][] = [
  [Number.prototype, "toLocaleString", 0],
  [BigInt.prototype, "toLocaleString", 0],
  [Array.prototype, "toLocaleString", 0],
  [Object.getPrototypeOf(Uint8Array.prototype) as object, "toLocaleString", 0],
  [Date.prototype, "toLocaleString", 0],
  [Date.prototype, "toLocaleDateString", 0],
  [Date.prototype, "toLocaleTimeString", 0],
  [String.prototype, "toLocaleLowerCase", 0],
  [String.prototype, "toLocaleUpperCase", 0],
  [String.prototype, "localeCompare", 1],
];

export function refuseLocales(): void {
  for (const [owner, name, leading] of METHODS) {
    const original = Reflect.get(owner, name) as Method;
    const value: Method = function (...args) {
      if (args.slice(leading, leading + 2).some((arg) => arg !== undefined)) {
        throw new RangeError(
          `${name} cannot follow a locale or options, because a plugin has no Intl. ` +
            "Leave them out, and use plain methods such as toFixed, toISOString or padStart.",
        );
      }
      return original.apply(this, args);
    };
    Object.defineProperty(owner, name, { value, writable: true, configurable: true });
  }
}
