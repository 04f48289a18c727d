# Writes OUTPUT, which defines what cli/common/examples.h declares, from the scenarios in FOLDER.
file(GLOB files ${FOLDER}/*.yaml)
foreach(file ${files})
  get_filename_component(name ${file} NAME_WLE)
  file(READ ${file} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes ${bytes})
  string(APPEND names "    \"${name}\",\n")
  string(APPEND texts "    \"${bytes}\",\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"cli/common/examples.h\"\n"
  "const char *const example_names[] = {\n${names}    0};\n"
  "const char *const example_texts[] = {\n${texts}    0};\n")
