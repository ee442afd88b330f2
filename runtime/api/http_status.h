/* What the manager's replies and the front's have in common. */
#pragma once

#define HTTP_COMMON_HEADERS "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n"

const char *http_status_phrase(int status);
