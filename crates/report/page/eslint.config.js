import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "prefer-const": "error",
      // tsc knows the globals.
      "no-undef": "off",
    },
  },
  {
    files: ["script/*.js"],
    rules: {
      // The page joins the modules into one by dropping their imports, so none can rename.
      "no-restricted-syntax": [
        "error",
        "ImportDefaultSpecifier",
        "ImportNamespaceSpecifier",
        "MemberExpression[property.name=/^(innerHTML|outerHTML|insertAdjacentHTML)$/]",
      ],
    },
  },
];
