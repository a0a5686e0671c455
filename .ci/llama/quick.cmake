# Makes llama.cpp quick to compile. The build is unoptimized, which is fast enough for the tests in all but the tensor code.
function(compile_quickly)
  target_compile_options(ggml-base PRIVATE -O2)
  target_compile_options(ggml-cpu PRIVATE -O2)

  # The chat parsers are small files that include the same large headers, so they are compiled as one.
  file(GLOB parsers ${CMAKE_SOURCE_DIR}/common/parsers/*.cpp)
  set_source_files_properties(${parsers} TARGET_DIRECTORY llama-common PROPERTIES UNITY_GROUP parsers)
  set_target_properties(llama-common PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)

  foreach(target llama llama-common mtmd server-context llama-server-impl)
    target_precompile_headers(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<bits/stdc++.h$<ANGLE-R>>")
  endforeach()
endfunction()

# The targets exist only once the whole project has been read.
cmake_language(DEFER CALL compile_quickly)
