kernel void k(global int *out) { // </script><script>window.broken = 1</script>
  int id = get_local_id(0); /* <!-- <script> "q" \ &amp;  ÿþ â€® */
  if (id < 4) // <img src=x onerror="window.broken = 1">
	out[id] = 1;
}
