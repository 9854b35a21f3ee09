// The bytes that opreport put in the page: numbers, strings and blocks, as libutil/buffer.c has them.

const UTF8 = new TextDecoder("utf-8", { ignoreBOM: true });
// Controls but the tab, and the marks that would reorder the text around them.
const UNPRINTABLE = /(?!\t)[\p{Cc}\p{Bidi_Control}]/gu;

/** @param {string} character */
function escapeCharacter(character) {
  const code = character.charCodeAt(0);
  return code < 256 ? `\\x${code.toString(16).padStart(2, "0")}` : `\\u${code.toString(16).padStart(4, "0")}`;
}

export class Reader {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
  }

  number() {
    let byte = this.bytes[this.at++];
    let value = byte & 127;
    for (let scale = 128; byte > 127; scale *= 128) {
      byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
    }
    return value;
  }

  /** An index that was stored plus one; -1 for none. */
  optional() {
    return this.number() - 1;
  }

  string() {
    const start = this.at;
    this.at = this.bytes.indexOf(0, start) + 1;
    return UTF8.decode(this.bytes.subarray(start, this.at - 1)).replace(UNPRINTABLE, escapeCharacter);
  }

  block() {
    const size = this.number();
    this.at += size;
    return new Reader(this.bytes.subarray(this.at - size, this.at));
  }

  /**
   * @template T
   * @param {() => T} readItem
   */
  list(readItem) {
    return Array.from({ length: this.number() }, readItem);
  }
}

/** @param {string} base64 Of a zlib stream, whose checksum finds a file that was cut or changed. */
export async function unpack(base64) {
  const text = atob(base64);
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Reader(new Uint8Array(await new Response(stream).arrayBuffer()));
}
