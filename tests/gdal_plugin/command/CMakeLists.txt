add_library(find_jobs MODULE find_jobs.cpp)
target_link_libraries(find_jobs PRIVATE GDAL::GDAL)
add_pytest(command PROPERTIES ENVIRONMENT GPUFILTER_FIND_JOBS=$<TARGET_FILE:find_jobs>)
