// @meta read-only
// @meta example {"string": "hi", "string_enum": "foo", "boolean": true, "integer": 7, "number": 1.5, "array": ["a"]} => integer: 7

/**
 * Show how a JavaScript tool declares its parameters, by echoing the arguments of the call.
 * @typedef {Object} Args
 * @property {string} string - Any text
 * @property {'foo'|'bar'} string_enum - One of a fixed set of words
 * @property {string} [string_optional] - Text that may be left out
 * @property {boolean} boolean - True or false
 * @property {Integer} integer - A whole number
 * @property {number} number - Any number
 * @property {string[]} array - A list of texts
 * @property {string[]} [array_optional] - A list that may be left out
 * @param {Args} args
 */
exports.run = function (args) {
  return Object.entries(args)
    .map(([name, value]) => `${name}: ${value}`)
    .join("\n");
};
